/* Every element moves frames between the host and the GPU as needed. These two do nothing else. */
#include "elements/core/element.h"

const CuvElement cuv_upload_element = {
  .name = "cudavisionupload",
  .title = "CUDA upload",
  .category = "Filter/Video/Uploader",
  .description = "Copies frames to the GPU, and passes on those that are there already",
  .example = { "", "Copies frames to the GPU. Other elements do that by themselves",
      .after = "cudavisiondownload" },
  .takes = CUV_TAKES_F16 | CUV_TAKES_F64,
};

const CuvElement cuv_download_element = {
  .name = "cudavisiondownload",
  .title = "CUDA download",
  .category = "Filter/Video/Downloader",
  .description = "Copies frames to system memory, and passes on those that are there already",
  .example = { "", "Copies frames back to system memory. Other elements do that by themselves",
      .before = "cudavisionupload" },
  .flags = CUV_SYSTEM_OUTPUT,
  .takes = CUV_TAKES_F16 | CUV_TAKES_F64,
};
