# Gives the median filter of the frame before.
.version 2
.machine tile

.tensor x int8 [8]
.tensor before int8 [8] state=true
.tensor y int8 [8]
.input x dram:0x0
.output y dram:0x40
.data dram:0x80 hex 0101010101010101

.call "example.median" attributes="window=3"
  .operand int8 [8] scales=0.5 zero_points=-1 name="x"
  .result int8 [8]

.core tile(0,0)
  copy shape=8 from=dram:0x80 to=dram:0x40
  host call=0 operands=dram:0x0 operand_bytes=8 results=dram:0x80 result_bytes=8 cycles=600
