<?xml version="1.0" encoding="utf-8" ?>
<!-- SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB -->
<!-- The fabric of rack.topo, as Omni-Path topology XML written by hand. -->
<Topology>
  <LinkSummary>
    <Link>
      <Port><NodeDesc>edge</NodeDesc><NodeType>SW</NodeType><PortNum>1</PortNum></Port>
      <Port><NodeDesc>head hfi1_0</NodeDesc><NodeType>FI</NodeType><PortNum>1</PortNum></Port>
    </Link>
    <Link>
      <Port><NodeDesc>edge</NodeDesc><NodeType>SW</NodeType><PortNum>2</PortNum></Port>
      <Port><NodeDesc>head hfi1_1</NodeDesc><NodeType>FI</NodeType><PortNum>1</PortNum></Port>
    </Link>
    <Link>
      <Port><NodeDesc>edge</NodeDesc><NodeType>SW</NodeType><PortNum>3</PortNum></Port>
      <Port><NodeDesc>node1 hfi1_0</NodeDesc><NodeType>FI</NodeType><PortNum>1</PortNum></Port>
    </Link>
    <Link>
      <Rate>50g</Rate>
      <Port><NodeDesc>edge</NodeDesc><NodeType>SW</NodeType><PortNum>4</PortNum></Port>
      <Port><NodeDesc>node2 hfi1_0</NodeDesc><NodeType>FI</NodeType><PortNum>1</PortNum></Port>
    </Link>
  </LinkSummary>
</Topology>
