/* The XML of OpenCV's FileStorage, read into the tree that its YAML would give. */
#pragma once

#include "elements/files/yaml_file.h"

/* Whether @bytes start with a tag. */
gboolean cuv_is_xml (GBytes *bytes);

/* Passes what is inside <opencv_storage> to @reader. Errors name the line. */
gboolean cuv_xml_read (GBytes *bytes, CuvYamlReader reader, gpointer data, GError **error);
