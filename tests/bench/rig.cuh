/* The frames and the stream that rows run on. */
#pragma once

#include "tests/bench/rows.cuh"

/* Frames rotate through arenas many times the size of the L2 cache. */
constexpr size_t ARENA = 1280u << 20;

/* Says what is wrong, and goes on. The program's exit status is then 1. */
void complain (const std::string &problem);
bool has_complained ();

[[noreturn]] void fail (const std::string &problem);
void check (cudaError_t status);

/* A row's frames at one size. */
struct Ring {
  size_t in_size, out_size;
  Frames shape;
  int inputs;

  Ring (const Row &row, NppiSize size);
  Frames at (int turn, uint8_t *in, uint8_t *out) const;
};

struct Rig {
  cudaDeviceProp card;
  cudaStream_t stream;
  CuvExecutor *executor;
  uint8_t *in, *out, *spare;

  explicit Rig (const char *photograph);

  /* Fills the first @size bytes of `in` with inputs of a @row. */
  void fill (const Row &row, const Ring &ring, size_t size);

  void run_ours (const Row &row, const Frames &frames);
  NppCall npp_call (const Frames &frames) const;

private:
  const char *photograph;
};

/* The program's three jobs. */
void check_rows (Rig &rig, const std::vector<Row> &rows, NppiSize size);
void time_rows (Rig &rig, const std::vector<Row> &rows, NppiSize size);
void profile_rows (Rig &rig, const std::vector<Row> &rows, NppiSize size);

/* What the first two do once, before any size. */
void check_npp (Rig &rig, const std::vector<Row> &rows);
void time_machine (Rig &rig);
