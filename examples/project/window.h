/* Whatever is built from this file is built again when it changes. */
#define RADIUS 2
