// One multiply-accumulate unit. Its signed accumulator wraps or saturates after every add.
//
// Timing, in enabled edges: a product is added STAGES - 1 edges after its operands. If they were marked last_i,
// the finished sum is at sum_o before that edge, with done_o high, and the accumulator then starts from zero.
module fx_mac #(
    parameter int INPUT_BITS  = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int ACC_BITS    = 24,
    parameter int SATURATE    = 0,
    parameter int STAGES      = 1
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
  localparam int ProductBits = INPUT_BITS + WEIGHT_BITS + 1;
  localparam int ExactBits = (ACC_BITS > ProductBits ? ACC_BITS : ProductBits) + 1;
  localparam logic [ACC_BITS-1:0] Greatest = {ACC_BITS{1'b1}} >> 1;

  logic signed [INPUT_BITS:0] x;
  logic signed [WEIGHT_BITS:0] w;
  logic signed [ProductBits-1:0] product, addend;
  assign x = {input_signed_i & input_i[INPUT_BITS-1], input_i};
  assign w = {weight_signed_i & weight_i[WEIGHT_BITS-1], weight_i};
  assign product = x * w;

  // With a zero operand the accumulator is not clocked.
  logic nonzero;
  fx_delay #(.BITS(ProductBits), .STAGES(STAGES - 1)) u_product (
      .clk_i, .rst_ni, .en_i, .data_i(product), .data_o(addend)
  );
  fx_delay #(.BITS(2), .STAGES(STAGES - 1)) u_flags (
      .clk_i, .rst_ni, .en_i, .data_i({last_i, input_i != '0 && weight_i != '0}), .data_o({done_o, nonzero})
  );

  logic signed [ACC_BITS-1:0] sum_q;
  logic signed [ExactBits-1:0] exact;
  logic negative, fits;
  assign exact = ExactBits'(sum_q) + ExactBits'(addend);
  assign negative = exact[ExactBits-1];
  assign fits = exact[ExactBits-1:ACC_BITS-1] == {(ExactBits - ACC_BITS + 1) {negative}};
  assign sum_o = SATURATE == 0 || fits ? exact[ACC_BITS-1:0] : negative ? ~Greatest : Greatest;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (en_i && done_o)) sum_q <= '0;
    else if (en_i && nonzero) sum_q <= sum_o;
  end
endmodule
