// TFRecord's framing: length, the length's CRC, payload, the payload's CRC.
#pragma once

#include "support/wire.h"

namespace tfr {

constexpr size_t kHeader = 12;
constexpr size_t kFraming = 16;

uint32_t crc32c(uint32_t crc, Bytes data);

inline uint32_t masked(uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xa282ead8; }

template <class CrcEngine>
bool is_header(const char* at) {
  return masked(~CrcEngine::word(0xffffffff, load<uint64_t>(at))) == load<uint32_t>(at + 8);
}

// Takes the first payload off frames that were verified before. False when no whole one is left.
inline bool take_frame(Bytes& frames, Bytes& payload) {
  if (frames.size() < kFraming) return false;
  const uint64_t length = load<uint64_t>(frames.data());
  if (length > frames.size() - kFraming) return false;
  payload = Bytes(frames.data() + kHeader, length);
  frames.remove_prefix(length + kFraming);
  return true;
}

// Leaves room for a header. Write the payload, then pass the result to `end_frame`.
inline size_t begin_frame(Out& out) {
  out.advance_to(out.room(kHeader) + kHeader);
  return out.size() - kHeader;
}

inline void end_frame(Out& out, size_t start) {
  const uint64_t length = out.size() - start - kHeader;
  char* header = out.data() + start;
  std::memcpy(header, &length, 8);
  const uint32_t length_crc = masked(crc32c(0, Bytes(header, 8)));
  std::memcpy(header + 8, &length_crc, 4);
  out.put_fixed(masked(crc32c(0, Bytes(header + kHeader, length))));
}

}  // namespace tfr
