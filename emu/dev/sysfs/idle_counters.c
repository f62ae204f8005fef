// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The files of hw_counters/ whose causes are not modelled. The names are those of Linux 6.1. */
#include "emu/dev/sysfs/hw_counters.h"

#define SDMA_ENGINES 16
#define LIFESPAN_MS 10

/* clang-format off */
/* A name with '#' stands for one counter of each SDMA engine. */
static const char *const device_names[] = {
	"RxShrErr,32", "RxEbpCnt,32", "RxCtxEgrS,32", "CcePciCrSt,32", "CcePciTrSt,32",
	"CcePioWrSt,32", "CceErrInt,32", "CceSdmaInt,32", "CceMiscInt,32", "CceRcvAvInt,32",
	"CceRcvUrgInt,32", "CceSndCrInt,32", "DcDroppedPkt", "DcXmitCorr", "DcRcvCorrCnt",
	"DcRxFCntl", "DcXmitFCntl", "DcTotCrc", "DcCrcLn0", "DcCrcLn1", "DcCrcLn2", "DcCrcLn3",
	"DcMultLn", "DcTxReplay", "DcEsc0", "DcEsc1", "DcEsc0Plus2", "DcReinitPeer", "DcSbe",
	"DcMiscFlg", "DcGoodLTP", "DcAccLTP", "DcPrfRxFlit", "DcPrfTxFlit", "DcPrfClk",
	"DcFltCrdts", "DcPauseComp", "DcStsTxSbe", "DcStsTxMbe", "Intr", "RcvLimit", "SeqDrop0",
	"vTxWait", "PioWait", "PioDrain", "KmemWait", "TidWait", "SendSched", "SDEDscFdCn#,32",
	"SDMAInt#,32", "SDMAErrCt#,32", "SDMAIdInt#,32", "SDMAPrIntCn#,32",
	"MISC_PLL_LOCK_FAIL_ERR", "MISC_MBIST_FAIL_ERR", "MISC_INVALID_EEP_CMD_ERR",
	"MISC_EFUSE_DONE_PARITY_ERR", "MISC_EFUSE_WRITE_ERR", "MISC_EFUSE_READ_BAD_ADDR_ERR",
	"MISC_EFUSE_CSR_PARITY_ERR", "MISC_FW_AUTH_FAILED_ERR", "MISC_KEY_MISMATCH_ERR",
	"MISC_SBUS_WRITE_FAILED_ERR", "MISC_CSR_WRITE_BAD_ADDR_ERR", "MISC_CSR_READ_BAD_ADDR_ERR",
	"MISC_CSR_PARITY_ERR", "CceErrStatusAggregatedCnt", "CceMsixCsrParityErr",
	"CceIntMapUncErr", "CceIntMapCorErr", "CceMsixTableUncErr", "CceMsixTableCorErr",
	"CceRxdmaConvFifoParityErr", "CceRcplAsyncFifoParityErr", "CceSegWriteBadAddrErr",
	"CceSegReadBadAddrErr", "Cce LATriggered", "CceTrgtCplTimeoutErr", "PcicReceiveParityErr",
	"PcicTransmitBackParityErr", "PcicTransmitFrontParityErr", "PcicCplDatQUncErr",
	"PcicCplHdQUncErr", "PcicPostDatQUncErr", "PcicPostHdQUncErr", "PcicRetrySotMemUncErr",
	"PcicRetryMemUncErr", "PcicNPostDatQParityErr", "PcicNPostHQParityErr", "PcicCplDatQCorErr",
	"PcicCplHdQCorErr", "PcicPostDatQCorErr", "PcicPostHdQCorErr", "PcicRetrySotMemCorErr",
	"PcicRetryMemCorErr", "CceCli1AsyncFifoDbgParityError", "CceCli1AsyncFifoRxdmaParityError",
	"CceCli1AsyncFifoSdmaHdParityErr", "CceCli1AsyncFifoPioCrdtParityErr",
	"CceCli2AsyncFifoParityErr", "CceCsrCfgBusParityErr", "CceCli0AsyncFifoParityErr",
	"CceRspdDataParityErr", "CceTrgtAccessErr", "CceTrgtAsyncFifoParityErr",
	"CceCsrWriteBadAddrErr", "CceCsrReadBadAddrErr", "CceCsrParityErr", "RxCsrParityErr",
	"RxCsrWriteBadAddrErr", "RxCsrReadBadAddrErr", "RxDmaCsrUncErr", "RxDmaDqFsmEncodingErr",
	"RxDmaEqFsmEncodingErr", "RxDmaCsrParityErr", "RxRbufDataCorErr", "RxRbufDataUncErr",
	"RxDmaDataFifoRdCorErr", "RxDmaDataFifoRdUncErr", "RxDmaHdrFifoRdCorErr",
	"RxDmaHdrFifoRdUncErr", "RxRbufDescPart2CorErr", "RxRbufDescPart2UncErr",
	"RxRbufDescPart1CorErr", "RxRbufDescPart1UncErr", "RxHqIntrFsmErr", "RxHqIntrCsrParityErr",
	"RxLookupCsrParityErr", "RxLookupRcvArrayCorErr", "RxLookupRcvArrayUncErr",
	"RxLookupDesPart2ParityErr", "RxLookupDesPart1UncCorErr", "RxLookupDesPart1UncErr",
	"RxRbufNextFreeBufCorErr", "RxRbufNextFreeBufUncErr", "RxRbufFlInitWrAddrParityErr",
	"RxRbufFlInitdoneParityErr", "RxRbufFlWrAddrParityErr", "RxRbufFlRdAddrParityErr",
	"RxRbufEmptyErr", "RxRbufFullErr", "RxRBufBadLookupErr", "RxRbufCtxIdParityErr",
	"RxRbufCsrQEOPDWParityErr", "RxRbufCsrQNumOfPktParityErr", "RxRbufCsrQTlPtrParityErr",
	"RxRbufCsrQHdPtrParityErr", "RxRbufCsrQVldBitParityErr", "RxRbufCsrQNextBufParityErr",
	"RxRbufCsrQEntCntParityErr", "RxRbufCsrQHeadBufNumParityErr", "RxRbufBlockListReadCorErr",
	"RxRbufBlockListReadUncErr", "RxRbufLookupDesCorErr", "RxRbufLookupDesUncErr",
	"RxRbufLookupDesRegUncCorErr", "RxRbufLookupDesRegUncErr", "RxRbufFreeListCorErr",
	"RxRbufFreeListUncErr", "RxRcvFsmEncodingErr", "RxDmaFlagCorErr", "RxDmaFlagUncErr",
	"RxDcSopEopParityErr", "RxRcvCsrParityErr", "RxRcvQpMapTableCorErr",
	"RxRcvQpMapTableUncErr", "RxRcvDataCorErr", "RxRcvDataUncErr", "RxRcvHdrCorErr",
	"RxRcvHdrUncErr", "RxDcIntfParityErr", "RxDmaCsrCorErr", "PioPecSopHeadParityErr",
	"PioPccSopHeadParityErr", "PioLastReturnedCntParityErr", "PioCurrentFreeCntParityErr",
	"Pio Reserved 31", "Pio Reserved 30", "PioPpmcSopLenErr", "PioPpmcBqcMemParityErr",
	"PioVlFifoParityErr", "PioVlfSopParityErr", "PioVlfVlLenParityErr",
	"PioBlockQwCountParityErr", "PioWriteQwValidParityErr", "PioStateMachineErr",
	"PioWriteDataParityErr", "PioHostAddrMemCorErr", "PioHostAddrMemUncErr",
	"PioPktEvictSmOrArbSmErr", "PioInitSmInErr", "PioPpmcPblFifoErr",
	"PioCreditRetFifoParityErr", "PioVlLenMemBank1CorErr", "PioVlLenMemBank0CorErr",
	"PioVlLenMemBank1UncErr", "PioVlLenMemBank0UncErr", "PioSmPktResetParityErr",
	"PioPktEvictFifoParityErr", "PioSbrdctrlCrrelFifoParityErr", "PioSbrdctlCrrelParityErr",
	"PioPecFifoParityErr", "PioPccFifoParityErr", "PioSbMemFifo1Err", "PioSbMemFifo0Err",
	"PioCsrParityErr", "PioWriteAddrParityErr", "PioWriteBadCtxtErr",
	"SDmaPcieReqTrackingCorErr", "SDmaPcieReqTrackingUncErr", "SDmaCsrParityErr",
	"SDmaRpyTagErr", "TxReadPioMemoryCsrUncErr", "TxReadSdmaMemoryCsrUncErr",
	"TxEgressFifoCorErr", "TxReadPioMemoryCorErr", "TxReadSdmaMemoryCorErr", "TxSbHdrCorErr",
	"TxCreditOverrunErr", "TxLaunchFifo8CorErr", "TxLaunchFifo7CorErr", "TxLaunchFifo6CorErr",
	"TxLaunchFifo5CorErr", "TxLaunchFifo4CorErr", "TxLaunchFifo3CorErr", "TxLaunchFifo2CorErr",
	"TxLaunchFifo1CorErr", "TxLaunchFifo0CorErr", "TxCreditReturnVLErr", "TxHcrcInsertionErr",
	"TxEgressFifoUncErr", "TxReadPioMemoryUncErr", "TxReadSdmaMemoryUncErr", "TxSbHdrUncErr",
	"TxCreditReturnParityErr", "TxLaunchFifo8UncOrParityErr", "TxLaunchFifo7UncOrParityErr",
	"TxLaunchFifo6UncOrParityErr", "TxLaunchFifo5UncOrParityErr", "TxLaunchFifo4UncOrParityErr",
	"TxLaunchFifo3UncOrParityErr", "TxLaunchFifo2UncOrParityErr", "TxLaunchFifo1UncOrParityErr",
	"TxLaunchFifo0UncOrParityErr", "TxSdma15DisallowedPacketErr", "TxSdma14DisallowedPacketErr",
	"TxSdma13DisallowedPacketErr", "TxSdma12DisallowedPacketErr", "TxSdma11DisallowedPacketErr",
	"TxSdma10DisallowedPacketErr", "TxSdma9DisallowedPacketErr", "TxSdma8DisallowedPacketErr",
	"TxSdma7DisallowedPacketErr", "TxSdma6DisallowedPacketErr", "TxSdma5DisallowedPacketErr",
	"TxSdma4DisallowedPacketErr", "TxSdma3DisallowedPacketErr", "TxSdma2DisallowedPacketErr",
	"TxSdma1DisallowedPacketErr", "TxSdma0DisallowedPacketErr", "TxConfigParityErr",
	"TxSbrdCtlCsrParityErr", "TxLaunchCsrParityErr", "TxIllegalVLErr",
	"TxSbrdCtlStateMachineParityErr", "Tx Egress Reserved 10", "Tx Egress Reserved 9",
	"TxSdmaLaunchIntfParityErr", "TxPioLaunchIntfParityErr", "Tx Egress Reserved 6",
	"TxIncorrectLinkStateErr", "TxLinkdownErr", "EgressFifoUnderrunOrParityErr",
	"Tx Egress Reserved 2", "TxPktIntegrityMemUncErr", "TxPktIntegrityMemCorErr",
	"SendCsrWriteBadAddrErr", "SendCsrReadBadAddrErr", "SendCsrParityErr",
	"PioWriteOutOfBoundsErr", "PioWriteOverflowErr", "PioWriteCrossesBoundaryErr",
	"PioDisallowedPacketErr", "PioInconsistentSopErr", "SDmaHeaderRequestFifoCorErr",
	"SDmaHeaderStorageCorErr", "SDmaPacketTrackingCorErr", "SDmaAssemblyCorErr",
	"SDmaDescTableCorErr", "SDmaHeaderRequestFifoUncErr", "SDmaHeaderStorageUncErr",
	"SDmaPacketTrackingUncErr", "SDmaAssemblyUncErr", "SDmaDescTableUncErr", "SDmaTimeoutErr",
	"SDmaHeaderLengthErr", "SDmaHeaderAddressErr", "SDmaHeaderSelectErr", "SDma Reserved 9",
	"SDmaPacketDescOverflowErr", "SDmaLengthMismatchErr", "SDmaHaltErr", "SDmaMemReadErr",
	"SDmaFirstDescErr", "SDmaTailOutOfBoundsErr", "SDmaTooLongErr", "SDmaGenMismatchErr",
	"SDmaWrongDwErr", "DRIVER_KernIntr", "DRIVER_ErrorIntr", "DRIVER_Tx_Errs",
	"DRIVER_Rcv_Errs", "DRIVER_HW_Errs", "DRIVER_NoPIOBufs", "DRIVER_RcvLen_Errs",
	"DRIVER_EgrBufFull", "DRIVER_EgrHdrFull", NULL
};

static const char *const port_names[] = {
	"TxMMLenErr,32", "TxUnderrun,32", "TxFlowStall,32", "TxHdrErr,32", "UnknownFrame",
	"DmaWait", "Unaligned", "RcDelayComp", NULL
};
/* clang-format on */

static void read_zeros(struct hw_counter_reader *reader, const char *const *names)
{
	char name[HW_NAME_SIZE];

	for (; *names; names++)
		for (unsigned int i = 0; i < (strchr(*names, '#') ? SDMA_ENGINES : 1); i++)
			reader->take(reader, hw_counter_name(name, *names, i), 0);
}

void hw_read_idle_port(struct hw_counter_reader *reader)
{
	read_zeros(reader, port_names);
}

static void write_zeros(struct hw_counter_files files, const char *const *names)
{
	read_zeros(&files.reader, names);
	sysfs_file(&files.dir, "lifespan", "%d", LIFESPAN_MS);
}

static void write_idle_counters(const struct sysfs_adapter *adapter)
{
	write_zeros(hw_counter_files(adapter, NULL), device_names);
	for_each_port(adapter->node, port)
		write_zeros(hw_counter_files(adapter, port), port_names);
}

REGISTER(sysfs_contributors, struct sysfs_contributor, idle_counters) = {
	.idle_counters = write_idle_counters,
};
