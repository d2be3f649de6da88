/* Where a camera's entries are in a calibration file, whichever program wrote it. */
#pragma once

#include "elements/files/yaml_file.h"

/* Keys that programs use instead of camera_matrix, and those for a focal length by itself. */
#define CUV_OTHER_MATRIX_KEYS \
  "k mtx intrinsics intrinsic intrinsic_matrix camera_intrinsics cam_matrix camera_mat camera_mtx"
#define CUV_FOCAL_LENGTH_KEYS "fx mu camera.fx camera1.fx"

typedef struct {
  CuvYaml *yaml;
  const yaml_node_t *mapping; /* the mapping that holds the camera's matrix or focal length */
} CuvCameraKeys;

typedef struct {
  CuvYamlEntry entry;
  CuvYamlNumbers numbers;
} CuvCameraField;

/* Finds the one camera of @yaml, at any level. None, or more than one, is an error. */
gboolean cuv_camera_locate (CuvYaml *yaml, CuvCameraKeys *camera, GError **error);

/* As cuv_yaml_find(). It looks in the camera's own mapping first, and then at the top level. */
gboolean cuv_camera_find (
    const CuvCameraKeys *camera, const char *names, CuvYamlEntry *entry, GError **error);

/* As cuv_camera_find(), and also reads the entry's numbers. */
gboolean cuv_camera_read (
    const CuvCameraKeys *camera, const char *names, CuvCameraField *field, GError **error);

/* Reads one number, and leaves @value alone if there is no such entry. @name may also have the
 * "Camera." or "Camera1." of ORB-SLAM before it. */
gboolean cuv_camera_read_number (
    const CuvCameraKeys *camera, const char *name, double *value, GError **error);
