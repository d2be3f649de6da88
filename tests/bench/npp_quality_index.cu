/* Prints NPP's quality index of each channel, for the oracle tests.
 *
 *   npp-quality-index u8|u16|f32 1|3|4 WIDTH HEIGHT < TWO_PACKED_FRAMES
 */
#include <cstdio>
#include <npp.h>
#include <string>
#include <vector>

constexpr size_t WORK_BYTES = 256u << 20;

static void
require (bool condition, const char *what)
{
  if (!condition) {
    fprintf (stderr, "npp-quality-index: could not %s\n", what);
    exit (1);
  }
}

template <class T, class Function>
static void
run (Function one, Function three, Function four, int channels, NppiSize size)
{
  const size_t samples = (size_t) size.width * size.height * channels;
  const int step = size.width * channels * sizeof (T);
  std::vector<T> host (2 * samples);
  cudaDeviceProp card;
  Npp32f scores[3];
  Npp8u *work;
  T *frames;

  require (
      fread (host.data (), sizeof (T), host.size (), stdin) == host.size (), "read two frames");
  require (!cudaGetDeviceProperties (&card, 0) && !cudaMalloc (&work, WORK_BYTES + sizeof scores) &&
          !cudaMalloc (&frames, host.size () * sizeof (T)) &&
          !cudaMemcpy (frames, host.data (), host.size () * sizeof (T), cudaMemcpyDefault),
      "upload them");

  const NppStreamContext context = { nullptr, 0, card.multiProcessorCount,
    card.maxThreadsPerMultiProcessor, card.maxThreadsPerBlock, card.sharedMemPerBlock, card.major,
    card.minor };
  require ((channels == 1        ? one :
                   channels == 3 ? three :
                                   four) (frames, step, frames + samples, step, size,
               (Npp32f *) (work + WORK_BYTES), work, context) == NPP_SUCCESS,
      "run NPP");
  require (
      !cudaMemcpy (scores, work + WORK_BYTES, sizeof scores, cudaMemcpyDefault), "read its result");
  for (int c = 0; c < channels && c < 3; c++)
    printf ("%.8f\n", scores[c]);
}

int
main (int argc, char **argv)
{
  require (argc == 5, "find a depth, a channel count, a width and a height");

  const std::string depth = argv[1];
  const int channels = std::stoi (argv[2]);
  const NppiSize size = { std::stoi (argv[3]), std::stoi (argv[4]) };
  if (depth == "u8")
    run<Npp8u> (nppiQualityIndex_8u32f_C1R_Ctx, nppiQualityIndex_8u32f_C3R_Ctx,
        nppiQualityIndex_8u32f_AC4R_Ctx, channels, size);
  else if (depth == "u16")
    run<Npp16u> (nppiQualityIndex_16u32f_C1R_Ctx, nppiQualityIndex_16u32f_C3R_Ctx,
        nppiQualityIndex_16u32f_AC4R_Ctx, channels, size);
  else
    run<Npp32f> (nppiQualityIndex_32f_C1R_Ctx, nppiQualityIndex_32f_C3R_Ctx,
        nppiQualityIndex_32f_AC4R_Ctx, channels, size);
}
