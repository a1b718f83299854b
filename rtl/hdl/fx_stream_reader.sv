// Turns an SRAM's words into elements that are packed end to end. It reads only the words that a request needs, and
// holds the last of them, so requests that follow each other read a shared word once.
//
// Timing: a request holds still until step_i, which may come once served_o is high. The SRAM answers one cycle
// after it takes a read. The elements are at the output from the cycle after the step until the next request's.
module fx_stream_reader #(
    parameter int LANES        = 2,
    parameter int ELEMENT_BITS = 8,
    parameter int WORD_BITS    = 16,
    parameter int BANKS        = 1
) (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    // A new command: the held word is stale.
    input  logic                          open_i,
    input  logic                          step_i,
    // Where element 0 is, and the elements' format.
    input  logic [                  31:0] base_bit_i,
    input  logic [                   5:0] bits_i,
    input  logic                          signed_i,
    // A request, unless the count is zero.
    input  logic [                  31:0] first_i,
    input  logic [                  15:0] count_i,
    output logic                          served_o,
    // Extended to ELEMENT_BITS, and zero beyond the count.
    output logic [LANES*ELEMENT_BITS-1:0] elements_o,
    output logic                          sram_valid_o,
    input  logic                          sram_ready_i,
    output logic [                  31:0] sram_address_o,
    output logic [                  15:0] sram_words_o,
    input  logic [   BANKS*WORD_BITS-1:0] sram_data_i
);
  // Word a is kept in slot a mod Slots, which is enough for a request that starts anywhere in a word.
  localparam int SlotBits = $clog2((LANES * ELEMENT_BITS + WORD_BITS - 1) / WORD_BITS + 1);
  localparam int Slots = 1 << SlotBits;
  localparam int WindowBits = Slots * WORD_BITS;

  logic [31:0] first_bit, first_word, end_word, wanted;
  // The word after the last request's last, and how many this request has read.
  logic [31:0] end_word_q, read_q;
  assign first_bit = base_bit_i + first_i * 32'(bits_i);
  assign first_word = first_bit / WORD_BITS;
  assign end_word = (first_bit + 32'(count_i) * 32'(bits_i) + WORD_BITS - 1) / WORD_BITS;
  assign sram_address_o = first_word + 32'(first_word + 1 == end_word_q) + read_q;
  assign wanted = count_i == '0 ? '0 : end_word - sram_address_o;
  assign sram_valid_o = wanted != '0;
  assign sram_words_o = 16'(wanted < BANKS ? wanted : BANKS);
  assign served_o = !sram_valid_o || (sram_ready_i && wanted <= BANKS);

  // The words on their way from the SRAM, and the request that the last step ended.
  logic [SlotBits-1:0] arriving_slot_q;
  logic [15:0] arriving_words_q, count_q;
  logic [31:0] start_q;

  logic [WindowBits-1:0] window_q, window_d;
  always_comb begin
    window_d = window_q;
    for (int s = 0; s < Slots; s++) begin
      for (int b = 0; b < BANKS && b < Slots; b++) begin
        if (16'(b) < arriving_words_q && arriving_slot_q + SlotBits'(b) == SlotBits'(s)) begin
          window_d[s*WORD_BITS+:WORD_BITS] = sram_data_i[b*WORD_BITS+:WORD_BITS];
        end
      end
    end
  end

  logic [LANES*ELEMENT_BITS-1:0] elements_q, packed_run;
  logic [ELEMENT_BITS-1:0] element, above;
  assign above = {ELEMENT_BITS{1'b1}} << bits_i;
  always_comb begin
    elements_o = elements_q;
    {packed_run, element} = '0;
    if (count_q != '0) begin
      packed_run = (LANES * ELEMENT_BITS)'({window_d, window_d} >> start_q);
      for (int l = 0; l < LANES; l++) begin
        element = packed_run[l*bits_i+:ELEMENT_BITS] & ~above;
        if (signed_i && (element & (above >> 1 | ~({ELEMENT_BITS{1'b1}} >> 1))) != '0) element = element | above;
        elements_o[l*ELEMENT_BITS+:ELEMENT_BITS] = 16'(l) < count_q ? element : '0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    window_q <= window_d;
    elements_q <= elements_o;
    arriving_slot_q <= sram_address_o[SlotBits-1:0];
    arriving_words_q <= sram_ready_i ? sram_words_o : '0;
    count_q <= step_i ? count_i : '0;
    start_q <= 32'(first_word[SlotBits-1:0]) * WORD_BITS + first_bit % WORD_BITS;

    if (!rst_ni || open_i) begin
      end_word_q <= '0;
      read_q <= '0;
    end else if (step_i) begin
      if (count_i != '0) end_word_q <= end_word;
      read_q <= '0;
    end else if (sram_ready_i) begin
      read_q <= read_q + 32'(sram_words_o);
    end
  end
endmodule
