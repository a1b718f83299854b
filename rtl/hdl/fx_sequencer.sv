// Issues instructions in order: transfers to the DMA, and commands to the layer's unit.
//
// Timing: at most one a cycle, in the first cycle in which the one that it is for is idle and the other is not using
// any of its buffers. A done_i is high in the first idle cycle.
module fx_sequencer (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic       valid_i,
    output logic       ready_o,
    input  logic       is_transfer_i,
    // Bit 2m + b: the instruction uses buffer b of SRAM m. They are the input, weight, output and parameter SRAMs.
    input  logic [7:0] buffers_i,
    output logic       dma_start_o,
    input  logic       dma_done_i,
    output logic       unit_start_o,
    input  logic       unit_done_i,
    // Those of the unit's latest command.
    output logic [7:0] unit_buffers_o
);
  logic dma_busy_q, unit_busy_q, dma_busy, unit_busy;
  logic [7:0] dma_buffers_q, taken;

  assign dma_busy = dma_busy_q & ~dma_done_i;
  assign unit_busy = unit_busy_q & ~unit_done_i;
  assign taken = (dma_busy ? dma_buffers_q : '0) | (unit_busy ? unit_buffers_o : '0);
  assign ready_o = !(is_transfer_i ? dma_busy : unit_busy) && (buffers_i & taken) == '0;
  assign dma_start_o = valid_i & ready_o & is_transfer_i;
  assign unit_start_o = valid_i & ready_o & ~is_transfer_i;

  always_ff @(posedge clk_i) begin
    dma_busy_q  <= rst_ni & (dma_busy | dma_start_o);
    unit_busy_q <= rst_ni & (unit_busy | unit_start_o);
    if (dma_start_o) dma_buffers_q <= buffers_i;
    if (unit_start_o) unit_buffers_o <= buffers_i;
  end
endmodule
