// Gives each channel its bias, multiplier and shift: from the parameter SRAM where the op has one for each channel,
// and otherwise zero or the op's own number. The three kinds lie one after another, each from a whole byte, and
// take turns at the SRAM's port.
//
// Timing: that of fx_stream_reader.
module fx_parameter_port #(
    parameter int LANES           = 2,
    parameter int BIAS_BITS       = 24,
    parameter int MULTIPLIER_BITS = 16,
    parameter int WORD_BITS       = 16,
    parameter int BANKS           = 1
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             open_i,
    input  logic                             step_i,
    // The channels in the buffer, and each kind's width there: zero if it is not there.
    input  logic [                     31:0] channels_i,
    input  logic [                      5:0] bias_bits_i,
    input  logic                             bias_signed_i,
    input  logic [                      5:0] multiplier_bits_i,
    input  logic [                      5:0] shift_bits_i,
    input  logic [      MULTIPLIER_BITS-1:0] multiplier_i,
    input  logic [                      7:0] shift_i,
    input  logic [                     31:0] first_i,
    input  logic [                     15:0] count_i,
    output logic                             served_o,
    output logic [      LANES*BIAS_BITS-1:0] biases_o,
    output logic [LANES*MULTIPLIER_BITS-1:0] multipliers_o,
    output logic [              LANES*8-1:0] shifts_o,
    output logic                             sram_valid_o,
    input  logic                             sram_ready_i,
    output logic [                     31:0] sram_address_o,
    output logic [                     15:0] sram_words_o,
    input  logic [      BANKS*WORD_BITS-1:0] sram_data_i
);
  logic [2:0] valid, served;
  logic [3*32-1:0] bases, addresses;
  logic [3*16-1:0] words;
  logic [3*6-1:0] widths;
  logic [31:0] bias_size, multiplier_size;
  logic [1:0] turn;
  assign widths = {shift_bits_i, multiplier_bits_i, bias_bits_i};
  assign bias_size = (channels_i * 32'(bias_bits_i) + 7) & ~32'd7;
  assign multiplier_size = (channels_i * 32'(multiplier_bits_i) + 7) & ~32'd7;
  assign bases = {bias_size + multiplier_size, bias_size, 32'd0};
  assign turn = valid[0] ? 2'd0 : valid[1] ? 2'd1 : 2'd2;

  genvar k;
  for (k = 0; k < 3; k++) begin : g_kind
    localparam int Bits = k == 0 ? BIAS_BITS : k == 1 ? MULTIPLIER_BITS : 8;
    logic [LANES*Bits-1:0] elements;
    fx_stream_reader #(.LANES(LANES), .ELEMENT_BITS(Bits), .WORD_BITS(WORD_BITS), .BANKS(BANKS)) u_reader (
        .clk_i, .rst_ni, .open_i, .step_i, .first_i, .sram_data_i,
        .base_bit_i    (bases[k*32+:32]),
        .bits_i        (widths[k*6+:6]),
        .signed_i      (k != 0 || bias_signed_i),
        .count_i       (widths[k*6+:6] == '0 ? 16'd0 : count_i),
        .served_o      (served[k]),
        .elements_o    (elements),
        .sram_valid_o  (valid[k]),
        .sram_ready_i  (sram_ready_i && turn == 2'(k)),
        .sram_address_o(addresses[k*32+:32]),
        .sram_words_o  (words[k*16+:16])
    );
  end

  assign served_o = &served;
  assign sram_valid_o = |valid;
  assign sram_address_o = addresses[turn*32+:32];
  assign sram_words_o = words[turn*16+:16];
  assign biases_o = bias_bits_i == '0 ? '0 : g_kind[0].elements;
  assign multipliers_o = multiplier_bits_i == '0 ? {LANES{multiplier_i}} : g_kind[1].elements;
  assign shifts_o = shift_bits_i == '0 ? {LANES{shift_i}} : g_kind[2].elements;
endmodule
