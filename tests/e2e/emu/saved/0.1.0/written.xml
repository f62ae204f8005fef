<?xml version="1.0" encoding="utf-8" ?>
<Topology>
	<Nodes>
		<FIs>
			<Node>
				<NodeGUID>0x0011750101000001</NodeGUID>
				<NodeDesc>node0 hfi1_0</NodeDesc>
			</Node>
			<Node>
				<NodeGUID>0x0011750101000002</NodeGUID>
				<NodeDesc>node1 hfi1_0</NodeDesc>
			</Node>
			<Node>
				<NodeGUID>0x0011750101000003</NodeGUID>
				<NodeDesc>node1 hfi1_1</NodeDesc>
			</Node>
			<Node>
				<NodeGUID>0x0011750101000004</NodeGUID>
				<NodeDesc>io &#x26; &#x3c;login&#x3e; hfi1_0</NodeDesc>
			</Node>
		</FIs>
		<Switches>
			<Node>
				<NodeGUID>0x0011750102000001</NodeGUID>
				<NodeDesc>edge one</NodeDesc>
			</Node>
			<Node>
				<NodeGUID>0x0011750102000002</NodeGUID>
				<NodeDesc>core</NodeDesc>
			</Node>
		</Switches>
		<SMs>
			<SM>
				<NodeGUID>0x0011750101000001</NodeGUID>
				<NodeDesc>node0 hfi1_0</NodeDesc>
				<NodeType>FI</NodeType>
				<PortNum>1</PortNum>
				<PortGUID>0x0011750101000001</PortGUID>
			</SM>
		</SMs>
	</Nodes>
	<LinkSummary>
		<Link>
			<Rate>100g</Rate>
			<Port>
				<NodeGUID>0x0011750102000001</NodeGUID>
				<NodeDesc>edge one</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>1</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750101000001</NodeGUID>
				<NodeDesc>node0 hfi1_0</NodeDesc>
				<NodeType>FI</NodeType>
				<PortNum>1</PortNum>
				<PortGUID>0x0011750101000001</PortGUID>
			</Port>
		</Link>
		<Link>
			<Rate>25g</Rate>
			<Port>
				<NodeGUID>0x0011750102000001</NodeGUID>
				<NodeDesc>edge one</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>2</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750101000002</NodeGUID>
				<NodeDesc>node1 hfi1_0</NodeDesc>
				<NodeType>FI</NodeType>
				<PortNum>1</PortNum>
				<PortGUID>0x0011750101000002</PortGUID>
			</Port>
		</Link>
		<Link>
			<Rate>100g</Rate>
			<Port>
				<NodeGUID>0x0011750102000001</NodeGUID>
				<NodeDesc>edge one</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>3</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750101000003</NodeGUID>
				<NodeDesc>node1 hfi1_1</NodeDesc>
				<NodeType>FI</NodeType>
				<PortNum>1</PortNum>
				<PortGUID>0x0011750101000003</PortGUID>
			</Port>
		</Link>
		<Link>
			<Rate>100g</Rate>
			<Port>
				<NodeGUID>0x0011750102000001</NodeGUID>
				<NodeDesc>edge one</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>7</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750102000002</NodeGUID>
				<NodeDesc>core</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>1</PortNum>
			</Port>
		</Link>
		<Link>
			<Rate>100g</Rate>
			<Port>
				<NodeGUID>0x0011750102000001</NodeGUID>
				<NodeDesc>edge one</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>8</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750102000002</NodeGUID>
				<NodeDesc>core</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>2</PortNum>
			</Port>
		</Link>
		<Link>
			<Rate>100g</Rate>
			<Port>
				<NodeGUID>0x0011750102000002</NodeGUID>
				<NodeDesc>core</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>5</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750101000004</NodeGUID>
				<NodeDesc>io &#x26; &#x3c;login&#x3e; hfi1_0</NodeDesc>
				<NodeType>FI</NodeType>
				<PortNum>1</PortNum>
				<PortGUID>0x0011750101000004</PortGUID>
			</Port>
		</Link>
		<Link>
			<Rate>100g</Rate>
			<Port>
				<NodeGUID>0x0011750102000002</NodeGUID>
				<NodeDesc>core</NodeDesc>
				<NodeType>SW</NodeType>
				<PortNum>6</PortNum>
			</Port>
			<Port>
				<NodeGUID>0x0011750101000004</NodeGUID>
				<NodeDesc>io &#x26; &#x3c;login&#x3e; hfi1_0</NodeDesc>
				<NodeType>FI</NodeType>
				<PortNum>2</PortNum>
				<PortGUID>0x0011750141000004</PortGUID>
			</Port>
		</Link>
	</LinkSummary>
</Topology>
