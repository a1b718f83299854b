// The circuits that the area model is built from, each alone, for synthesis.py to weigh.
module block_register (input logic clk, rst_n, en, input logic [31:0] a, output logic [31:0] y);
  always_ff @(posedge clk) begin
    if (!rst_n) y <= '0;
    else if (en) y <= a;
  end
endmodule

module block_adder (input logic [31:0] a, b, output logic [31:0] y);
  assign y = a + b;
endmodule

module block_comparator (input logic [31:0] a, b, output logic y);
  assign y = a < b;
endmodule

module block_incrementer (input logic [31:0] a, input logic b, output logic [31:0] y);
  assign y = a + 32'(b);
endmodule

module block_multiplier (input logic [15:0] a, b, output logic [31:0] y);
  assign y = a * b;
endmodule

module block_signed_multiplier (input logic signed [15:0] a, b, output logic signed [31:0] y);
  assign y = a * b;
endmodule

module block_squarer (input logic [15:0] a, output logic [31:0] y);
  assign y = a * a;
endmodule

module block_mux (input logic [31:0] a, b, input logic first, output logic [31:0] y);
  assign y = first ? a : b;
endmodule

module block_shifter (input logic [31:0] a, input logic [4:0] places, output logic [31:0] y);
  assign y = a >> places;
endmodule
