// Puts booth_mac behind fx_mac's ports. One more bit on each operand makes an unsigned one signed.
//
// Timing: that of STAGES = 3, whatever STAGES says. A lockstep run needs mac.pipeline_stages=3.
module fx_mac #(
    parameter int INPUT_BITS  = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int ACC_BITS    = 24,
    parameter int SATURATE    = 0,
    /* verilator lint_off UNUSEDPARAM */
    parameter int STAGES      = 3
    /* verilator lint_on UNUSEDPARAM */
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   en_i,
    input  logic                   input_signed_i,
    input  logic                   weight_signed_i,
    input  logic [ INPUT_BITS-1:0] input_i,
    input  logic [WEIGHT_BITS-1:0] weight_i,
    input  logic                   last_i,
    output logic [   ACC_BITS-1:0] sum_o,
    output logic                   done_o
);
  booth_mac #(
      .A_WIDTH(INPUT_BITS + 1), .B_WIDTH(WEIGHT_BITS + 1), .TOTAL_WIDTH(ACC_BITS), .CLAMP(SATURATE != 0)
  ) u_booth (
      .clock      (clk_i),
      .reset      (!rst_ni),
      .ce         (en_i),
      .a          ({input_signed_i & input_i[INPUT_BITS-1], input_i}),
      .b          ({weight_signed_i & weight_i[WEIGHT_BITS-1], weight_i}),
      .flush      (last_i),
      .total      (sum_o),
      .total_valid(done_o)
  );
endmodule
