/* Random clips, and random settings for an element. */
#pragma once

#include "tests/endurance/steps.h"

/* Any video format or matrix, of a size that is often tiny or near a tile's. */
Clip *random_clip (GRand *random);

/* Settings, a selection and side frames for @element, which may well refuse them. They keep away
 * from where a result jumps, as a hue does near grey, since no accuracy is stated there. */
Step random_step (GRand *random, const CuvElement *element, const Clip *input);

/* The settings of @element's example, with a random selection and the side frames it needs. */
Step example_step (GRand *random, const CuvElement *element, const Clip *input);
