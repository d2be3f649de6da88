#include "elements/files/other_formats.h"

#include "elements/core/file.h"

#define BAKE "convert it with OpenColorIO: ociobakelut --lut FILE --format resolve_cube look.cube"
#define HALD "if it is a Hald image, write its pixels as the rows of a .cube (docs/colour.md)"
#define EXPORT "export a .cube from the program that made it"
#define UNPACK "unpack it first"
#define RETYPE \
  "put one camera's numbers into YAML, as camera_matrix and distortion_coefficients " \
  "(docs/geometry.md)"

enum { BYTES_SEARCHED = 4096 };

typedef struct {
  const char *pattern; /* in which ^ is the start of any line, and \A that of the file */
  const char *name, *remedy;
} Format;

static const Format luts[] = {
  { "\\A\\x89PNG[\\s\\S]{8}IHDR", "a PNG image", HALD },
  { "\\A(II\\*\\x00|MM\\x00\\*|\\xff\\xd8\\xff)", "a TIFF or JPEG image", HALD },
  { "\\A[\\s\\S]{36}acsp", "an ICC profile", BAKE },
  { "\\A(PK\\x03\\x04|\\x1f\\x8b)", "a zip or gzip archive", UNPACK },
  { "\\A\\x93NUMPY", "a NumPy array", "write it with numpy.savetxt()" },
  { "CSPLUTV100", "a cineSpace .csp", BAKE },
  { "SPILUT", "an Imageworks .spi3d", BAKE },
  { "^Components[ \\t]+[0-9]", "an Imageworks .spi1d", BAKE },
  { "^Format[ \\t]+any", "a Houdini .lut", BAKE },
  { "^LUT: +[0-9]", "a Discreet .lut", BAKE },
  { "^channel +3d", "a Pandora .mga or .m3d", BAKE },
  { "#Inventor", "a Nuke .vf", BAKE },
  { "# Truelight Cube", "a Truelight .cub", BAKE },
  { "<ProcessList", "a .clf or .ctf", BAKE },
  { "<Color(Correction|Decision)", "an ASC CDL", BAKE },
  { "<look[ >]", "an Iridas .look", BAKE },
  { "^3DLUTSIZE", "a DaVinci .dat", EXPORT },
  { "<x:xmpmeta", "an Adobe .xmp preset", EXPORT },
  { 0 },
};

static const Format calibrations[] = {
  { "\\A\\x93NUMPY", "a NumPy array", "give a map to map-location, or " RETYPE },
  { "\\APK\\x03\\x04", "a NumPy .npz or another zip archive", RETYPE },
  { "\\A\\x1f\\x8b", "a gzip archive", UNPACK },
  { "\\A(\\x80[\\x02-\\x05]|\\([dl]p[01]\\r?\\n)", "a Python pickle", RETYPE },
  { "\\AMATLAB ", "a MATLAB .mat", RETYPE },
  { "!!python/object", "YAML with pickled Python objects",
      "call tolist() on arrays before saving" },
  { "^(# Camera list|[0-9]+ (SIMPLE_)?(PINHOLE|RADIAL|OPENCV|FULL_OPENCV)\\w* [0-9])",
      "COLMAP's cameras.txt", RETYPE },
  { "^(P[0-3]|[KS]_0[0-3]): +[-0-9.e+]+ +[-0-9]", "KITTI's calibration text", RETYPE },
  { "^\\[image\\]", "ROS's ost.txt or .ini",
      "convert it with the convert program of ROS's camera_calibration_parsers" },
  { "^(\\(')?[DK] = ", "the printout of ROS's calibrator",
      "use the YAML that its Save button writes" },
  { "^\\[(LEFT|RIGHT)_CAM_", "a ZED camera's .conf, with several cameras", RETYPE },
  { "#polynomial coefficients", "OCamCalib's omnidirectional model", "save a map instead" },
  { "do_rectify: False\\s+-{4,}", "several ROS messages with long dashes between them",
      "keep one" },
  { 0 },
};

static void
name_format (const Format *formats, GBytes *bytes, GError **error)
{
  const gssize size = (gssize) MIN (g_bytes_get_size (bytes), BYTES_SEARCHED);

  for (const Format *format = formats; size > 0 && format->pattern; format++) {
    g_autoptr (GRegex) regex =
        g_regex_new (format->pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);

    if (g_regex_match_full (regex, g_bytes_get_data (bytes, NULL), size, 0, 0, NULL, NULL)) {
      g_clear_error (error);
      cuv_bad_line (
          error, 0, "it looks like %s, which is not read; %s", format->name, format->remedy);
      return;
    }
  }
}

void
cuv_name_other_lut (GBytes *bytes, GError **error)
{
  name_format (luts, bytes, error);
}

void
cuv_name_other_calibration (GBytes *bytes, GError **error)
{
  name_format (calibrations, bytes, error);
}
