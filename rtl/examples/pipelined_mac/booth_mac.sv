// A three-stage MAC for signed operands: radix-4 Booth partial products, their sum, and the accumulator.
//
// Timing, in edges with `ce` high: a product is added two edges after its operands. If they came with `flush`, the
// total is at `total` before that edge, with `total_valid` high.
module booth_mac #(
    parameter int A_WIDTH     = 9,
    parameter int B_WIDTH     = 9,
    parameter int TOTAL_WIDTH = 24,
    parameter bit CLAMP       = 1'b0
) (
    input  logic                          clock,
    input  logic                          reset,
    input  logic                          ce,
    input  logic signed [    A_WIDTH-1:0] a,
    input  logic signed [    B_WIDTH-1:0] b,
    input  logic                          flush,
    output logic signed [TOTAL_WIDTH-1:0] total,
    output logic                          total_valid
);
  localparam int Digits = (B_WIDTH + 1) / 2;
  localparam int PartialWidth = A_WIDTH + 2;
  localparam int ProductWidth = PartialWidth + 2 * Digits;
  localparam int SumWidth = (TOTAL_WIDTH > ProductWidth ? TOTAL_WIDTH : ProductWidth) + 1;
  localparam logic signed [SumWidth-1:0] Ceiling = (SumWidth'(1) << (TOTAL_WIDTH - 1)) - SumWidth'(1);

  // Three bits of b make a digit from -2 to 2.
  function automatic logic signed [PartialWidth-1:0] times_digit(input logic signed [PartialWidth-1:0] value,
                                                                 input logic [2:0] bits);
    case (bits)
      3'b001, 3'b010: times_digit = value;
      3'b011: times_digit = value <<< 1;
      3'b100: times_digit = -(value <<< 1);
      3'b101, 3'b110: times_digit = -value;
      default: times_digit = '0;
    endcase
  endfunction

  function automatic logic signed [ProductWidth-1:0] weighted_sum(input logic [Digits*PartialWidth-1:0] terms);
    weighted_sum = '0;
    for (int d = 0; d < Digits; d++) begin
      weighted_sum = weighted_sum + (ProductWidth'($signed(terms[d*PartialWidth+:PartialWidth])) <<< (2 * d));
    end
  endfunction

  logic [2*Digits:0] digits;
  logic [Digits*PartialWidth-1:0] partials;
  logic signed [ProductWidth-1:0] product;
  logic signed [TOTAL_WIDTH-1:0] running;
  logic signed [SumWidth-1:0] sum;
  logic flushing;

  assign digits = {(2 * Digits)'(b), 1'b0};
  assign sum = SumWidth'(running) + SumWidth'(product);
  assign total = TOTAL_WIDTH'(CLAMP && sum > Ceiling ? Ceiling : CLAMP && sum < ~Ceiling ? ~Ceiling : sum);

  always_ff @(posedge clock) begin
    if (reset) begin
      {partials, product, running, flushing, total_valid} <= '0;
    end else if (ce) begin
      for (int d = 0; d < Digits; d++) begin
        partials[d*PartialWidth+:PartialWidth] <= times_digit(PartialWidth'(a), digits[2*d+:3]);
      end
      product <= weighted_sum(partials);
      running <= total_valid ? '0 : total;
      {total_valid, flushing} <= {flushing, flush};
    end
  end
endmodule
