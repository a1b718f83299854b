// Packs elements end to end into an SRAM's words, and writes each word once: when it is full, or the stream ends.
//
// Timing: the elements hold still until step_i, which may come once served_o is high.
module fx_stream_writer #(
    parameter int LANES        = 2,
    parameter int ELEMENT_BITS = 8,
    parameter int WORD_BITS    = 16,
    parameter int BANKS        = 1
) (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    // A new command: start again at word 0.
    input  logic                          open_i,
    input  logic                          step_i,
    input  logic [                   5:0] bits_i,
    // There is nothing to write if the count is zero.
    input  logic [                  15:0] count_i,
    input  logic [LANES*ELEMENT_BITS-1:0] elements_i,
    input  logic                          last_i,
    output logic                          served_o,
    output logic                          sram_valid_o,
    input  logic                          sram_ready_i,
    output logic [                  31:0] sram_address_o,
    output logic [                  15:0] sram_words_o,
    output logic [   BANKS*WORD_BITS-1:0] sram_data_o
);
  localparam int RunBits = ((LANES * ELEMENT_BITS + WORD_BITS - 1) / WORD_BITS + 1 + BANKS) * WORD_BITS;
  localparam int PlaceBits = $clog2(RunBits);

  // The start of a word that the elements so far have not filled, and how many words this step has written.
  logic [WORD_BITS-1:0] spare_q;
  logic [PlaceBits-1:0] spare_bits_q;
  logic [31:0] written_q;

  logic [LANES*ELEMENT_BITS-1:0] packed_run;
  logic [RunBits-1:0] run;
  always_comb begin
    packed_run = '0;
    run = RunBits'(spare_q);
    if (count_i != '0) begin
      for (int l = 0; l < LANES; l++) begin
        if (16'(l) < count_i) begin
          packed_run[l*bits_i+:ELEMENT_BITS] = elements_i[l*ELEMENT_BITS+:ELEMENT_BITS] & ~({ELEMENT_BITS{1'b1}} << bits_i);
        end
      end
      run = run | RunBits'(packed_run) << spare_bits_q;
    end
  end

  logic [31:0] run_bits, full_words, wanted;
  assign run_bits = 32'(spare_bits_q) + 32'(count_i) * 32'(bits_i);
  assign full_words = (run_bits + (last_i ? WORD_BITS - 1 : 0)) / WORD_BITS;
  assign wanted = count_i == '0 ? '0 : full_words - written_q;
  assign sram_valid_o = wanted != '0;
  assign sram_words_o = 16'(wanted < BANKS ? wanted : BANKS);
  assign sram_data_o = run[PlaceBits'(written_q*WORD_BITS)+:BANKS*WORD_BITS];
  assign served_o = !sram_valid_o || (sram_ready_i && wanted <= BANKS);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || open_i) begin
      spare_q <= '0;
      spare_bits_q <= '0;
      written_q <= '0;
      sram_address_o <= '0;
    end else begin
      if (sram_ready_i) begin
        sram_address_o <= sram_address_o + 32'(sram_words_o);
        written_q <= written_q + 32'(sram_words_o);
      end
      if (step_i && count_i != '0) begin
        spare_q <= run[PlaceBits'(full_words*WORD_BITS)+:WORD_BITS];
        spare_bits_q <= PlaceBits'(run_bits % WORD_BITS);
        written_q <= '0;
      end
    end
  end
endmodule
