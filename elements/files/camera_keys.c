#include "elements/files/camera_keys.h"

#include "elements/core/file.h"

/* Stereo files that have both cameras on one level. */
#define SECOND_CAMERA_KEYS \
  "m2 k2 camera_matrix_2 camera_matrix_r camera_matrix_right right_camera_matrix mtx_r k_right"
#define SECOND_CAMERA_KEYS_OF_ORB_SLAM "right.k camera2.fx"

enum { MOST_MATRIX_KEYS = 16 };

/* Aliases can make one large mapping the value of many keys, so only a small one is searched. */
static gboolean
is_matrix (CuvYaml *yaml, const yaml_node_t *node)
{
  if (!node || node->type != YAML_MAPPING_NODE)
    return node && node->type == YAML_SEQUENCE_NODE;
  return node->data.mapping.pairs.top - node->data.mapping.pairs.start <= MOST_MATRIX_KEYS &&
      cuv_yaml_peek (yaml, node, "data");
}

/* A key such as "intrinsics" may hold the matrix, or a mapping with all of the camera in it. */
static gboolean
has_matrix (CuvYaml *yaml, const yaml_node_t *node)
{
  return is_matrix (yaml, cuv_yaml_peek (yaml, node, "camera_matrix")) ||
      is_matrix (yaml, cuv_yaml_peek (yaml, node, CUV_OTHER_MATRIX_KEYS));
}

static gboolean
has_focal_length (CuvYaml *yaml, const yaml_node_t *node)
{
  return cuv_yaml_peek (yaml, node, CUV_FOCAL_LENGTH_KEYS) != NULL;
}

static gboolean
refuse_several (const yaml_node_t *second, GError **error)
{
  return cuv_bad_line (error, cuv_yaml_line (second),
      "it has several cameras, and the second is here; copy the one that you want into a file of "
      "its own");
}

/* Sets the camera's mapping to the one node that passes @test, if any does. */
static gboolean
search (CuvCameraKeys *camera, gboolean (*test) (CuvYaml *, const yaml_node_t *), GError **error)
{
  for (const yaml_node_t *node = camera->yaml->nodes.start; node < camera->yaml->nodes.top;
       node++) {
    if (!test (camera->yaml, node))
      continue;
    if (camera->mapping)
      return refuse_several (node, error);
    camera->mapping = node;
  }
  return TRUE;
}

gboolean
cuv_camera_locate (CuvYaml *yaml, CuvCameraKeys *camera, GError **error)
{
  const yaml_node_t *root = yaml_document_get_root_node (yaml),
                    *matrix = cuv_yaml_peek (yaml, root, "camera_matrix");

  *camera = (CuvCameraKeys){ yaml, root };
  if (matrix && (is_matrix (yaml, matrix) || !has_focal_length (yaml, matrix)))
    return TRUE;

  const yaml_node_t *second = cuv_yaml_peek (yaml, root, SECOND_CAMERA_KEYS);
  if (!is_matrix (yaml, second)) /* k2 may be a coefficient */
    second = cuv_yaml_peek (yaml, root, SECOND_CAMERA_KEYS_OF_ORB_SLAM);
  if (second)
    return refuse_several (second, error);
  if (cuv_yaml_peek (yaml, root, "xi mirror_parameters poly_parameters"))
    return cuv_bad_line (error, 0, "omnidirectional models are not supported; save a map instead");

  camera->mapping = NULL;
  if (!search (camera, has_matrix, error) ||
      (!camera->mapping && !search (camera, has_focal_length, error)))
    return FALSE;
  return camera->mapping ||
      cuv_bad_line (error, 0, "expected camera_matrix, K, intrinsics or fx among its keys");
}

gboolean
cuv_camera_find (
    const CuvCameraKeys *camera, const char *names, CuvYamlEntry *entry, GError **error)
{
  return cuv_yaml_find (camera->yaml, camera->mapping, names, entry, error) &&
      (entry->value ||
          cuv_yaml_find (
              camera->yaml, yaml_document_get_root_node (camera->yaml), names, entry, error));
}

gboolean
cuv_camera_read (
    const CuvCameraKeys *camera, const char *names, CuvCameraField *field, GError **error)
{
  return cuv_camera_find (camera, names, &field->entry, error) &&
      cuv_yaml_numbers (camera->yaml, &field->entry, &field->numbers, error);
}

gboolean
cuv_camera_read_number (
    const CuvCameraKeys *camera, const char *name, double *value, GError **error)
{
  g_autofree char *names = g_strdup_printf ("%s camera.%s camera1.%s", name, name, name);
  CuvCameraField field;

  if (!cuv_camera_read (camera, names, &field, error))
    return FALSE;
  if (field.entry.value && field.numbers.count != 1)
    return cuv_bad_line (error, field.entry.line, "expected one number in %s", field.entry.key);
  if (field.entry.value)
    *value = field.numbers.values[0];
  return TRUE;
}
