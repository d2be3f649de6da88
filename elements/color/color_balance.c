#include "elements/color/color_balance.h"

#include <math.h>

enum { N_CHANNELS = 4, CHANNEL_LIMIT = 1000 };

/* A channel's label is the name of its property in capitals. Each property runs from 1 below its
 * default to 1 above it. */
static const char *const property_names[N_CHANNELS] = { "hue", "saturation", "brightness",
  "contrast" };

/* Each element has its own, since a channel has a signal too. */
typedef struct {
  GList *list;
  int announced[N_CHANNELS]; /* the value that "value-changed" last gave */
} Channels;

/* Guards the making of Channels, and `announced`. */
static GMutex lock;

static void
free_channels (gpointer data)
{
  Channels *channels = data;

  g_list_free_full (channels->list, g_object_unref);
  g_free (channels);
}

static Channels *
channels_of (GstColorBalance *balance)
{
  static const char key[] = "cudavision-color-balance";
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Channels *channels = g_object_get_data (G_OBJECT (balance), key);

  if (channels)
    return channels;
  channels = g_new0 (Channels, 1);
  for (int i = 0; i < N_CHANNELS; i++) {
    GstColorBalanceChannel *channel = g_object_new (GST_TYPE_COLOR_BALANCE_CHANNEL, NULL);

    channel->label = g_ascii_strup (property_names[i], -1);
    channel->min_value = -CHANNEL_LIMIT;
    channel->max_value = CHANNEL_LIMIT;
    channels->list = g_list_append (channels->list, channel);
  }
  g_object_set_data_full (G_OBJECT (balance), key, channels, free_channels);
  return channels;
}

/* The number of the channel with this label or property, or -1. */
static int
index_of (const char *name)
{
  for (int i = 0; name && i < N_CHANNELS; i++)
    if (g_ascii_strcasecmp (name, property_names[i]) == 0)
      return i;
  return -1;
}

static double
neutral_value (GstColorBalance *balance, int index)
{
  const GParamSpec *spec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (balance), property_names[index]);

  return G_PARAM_SPEC_DOUBLE (spec)->default_value;
}

static const GList *
list_channels (GstColorBalance *balance)
{
  return channels_of (balance)->list;
}

static void
set_value (GstColorBalance *balance, GstColorBalanceChannel *channel, int value)
{
  const int index = index_of (channel->label);
  const double change = (double) CLAMP (value, -CHANNEL_LIMIT, CHANNEL_LIMIT) / CHANNEL_LIMIT;

  if (index >= 0)
    g_object_set (balance, property_names[index], neutral_value (balance, index) + change, NULL);
}

static int
get_value (GstColorBalance *balance, GstColorBalanceChannel *channel)
{
  const int index = index_of (channel->label);
  double value;

  if (index < 0)
    return 0;
  g_object_get (balance, property_names[index], &value, NULL);
  return (int) lrint ((value - neutral_value (balance, index)) * CHANNEL_LIMIT);
}

static GstColorBalanceType
get_balance_type (GstColorBalance *balance)
{
  return GST_COLOR_BALANCE_HARDWARE;
}

/* Emits "value-changed", whether the interface, the property or a controller made the change. */
static void
announce (GObject *object, GParamSpec *spec)
{
  GstColorBalance *balance = GST_COLOR_BALANCE (object);
  const int index = index_of (spec->name);

  if (index < 0)
    return;

  Channels *channels = channels_of (balance);
  GstColorBalanceChannel *channel = g_list_nth_data (channels->list, index);
  const int value = get_value (balance, channel);

  g_mutex_lock (&lock);
  const gboolean changed = value != channels->announced[index];
  channels->announced[index] = value;
  g_mutex_unlock (&lock);

  if (changed)
    gst_color_balance_value_changed (balance, channel, value);
}

void
cuv_color_balance_init (gpointer interface, gpointer data)
{
  GstColorBalanceInterface *methods = interface;
  GObjectClass *element_class = g_type_class_ref (methods->iface.g_instance_type);

  methods->list_channels = list_channels;
  methods->set_value = set_value;
  methods->get_value = get_value;
  methods->get_balance_type = get_balance_type;
  element_class->notify = announce;
  g_type_class_unref (element_class);
}
