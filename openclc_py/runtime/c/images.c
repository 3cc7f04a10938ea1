/* Images and samplers. Their handles are OpenCL's own. */
#include "internal.h"

static int create_image(oclcImage *image, const size_t *size, int channels, OclcChannelType type)
{
    cl_image_format format = { channels == 1 ? CL_R : channels == 2 ? CL_RG : CL_RGBA, type };
    cl_image_desc shape = { CL_MEM_OBJECT_IMAGE1D, size[0], size[1], size[2], 0, 0, 0, 0, 0, NULL };
    int status;
    if (channels != 1 && channels != 2 && channels != 4)
        return oclc_error("an image has 1, 2 or 4 channels, not %d", channels);
    if (size[1]) shape.type = size[2] ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
    *image = oclc_cl.CreateImage((cl_context)oclc_device->context, CL_MEM_READ_WRITE, &format,
                                 &shape, NULL, &status);
    return status
           && oclc_error("%s cannot make an image of %zu x %zu x %zu with this format (%s)",
                         oclc_device->name, size[0], size[1], size[2], opencl_errstr(status));
}

int oclc_check_image(const oclc_param *param, oclcImage image)
{
    /* In the order of OpenCL's object types. */
    static const char *const names[] = { "image2d_t", "image3d_t",       "image2d_array_t",
                                         "image1d_t", "image1d_array_t", "image1d_buffer_t" };
    uint32_t type = 0;
    if (!image) return oclc_error("argument %s is a null image", param->name);
    oclc_cl.GetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    type -= CL_MEM_OBJECT_IMAGE2D;
    if (type >= sizeof names / sizeof *names)
        return oclc_error("argument %s is not an image", param->name);
    return strcmp(names[type], param->type) && !strstr(param->type, "depth")
           && oclc_error("argument %s must be an %s, and is an %s", param->name, param->type,
                         names[type]);
}

static int transfer(oclcImage image, const void *from, void *to)
{
    size_t origin[3] = { 0, 0, 0 }, region[3] = { 0, 0, 0 };
    void *queue;
    if (!image || (!from && !to))
        return oclc_error("the image or the pointer to its pixels is null");
    if (oclc_queue_of(NULL, &queue)) return 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        oclc_cl.GetImageInfo(image, CL_IMAGE_WIDTH + axis, sizeof *region, &region[axis], NULL);
        region[axis] += !region[axis];
    }
    return oclc_status(from ? oclc_cl.EnqueueWriteImage((cl_command_queue)queue, image, 0, origin,
                                                        region, 0, 0, from, 0, NULL, NULL)
                            : oclc_cl.EnqueueReadImage((cl_command_queue)queue, image, 0, origin,
                                                       region, 0, 0, to, 0, NULL, NULL))
           || oclc_finish(NULL);
}

int oclcImageCreate(oclcImage *image, size_t width, size_t height, size_t depth, int channels,
                    OclcChannelType type)
{
    const size_t size[3] = { width, height, depth };
    return oclc_leave("oclcImageCreate", oclc_enter() || oclc_require_opencl()
                                             || create_image(image, size, channels, type));
}

int oclcImageWrite(oclcImage image, const void *pixels)
{
    return oclc_leave("oclcImageWrite",
                      oclc_enter() || oclc_require_opencl() || transfer(image, pixels, NULL));
}

int oclcImageRead(void *pixels, oclcImage image)
{
    return oclc_leave("oclcImageRead",
                      oclc_enter() || oclc_require_opencl() || transfer(image, NULL, pixels));
}

int oclcImageDestroy(oclcImage image)
{
    return oclc_leave("oclcImageDestroy",
                      oclc_enter() || oclc_require_opencl()
                          || (image && oclc_status(oclc_cl.ReleaseMemObject(image))));
}

int oclcSamplerCreate(oclcSampler *sampler, int normalized, OclcAddressing addressing,
                      OclcFilter filter)
{
    int status = 0, failed = oclc_enter() || oclc_require_opencl();
    if (!failed && !normalized && addressing >= oclcAddressRepeat)
        failed = oclc_error("repeating needs normalized coordinates");
    if (!failed)
        *sampler = oclc_cl.CreateSampler((cl_context)oclc_device->context, normalized != 0,
                                         addressing, filter, &status);
    return oclc_leave("oclcSamplerCreate", failed || oclc_status(status));
}

int oclcSamplerDestroy(oclcSampler sampler)
{
    /* Not every driver keeps a sampler alive for the launches that use it. */
    int failed = oclc_enter() || oclc_require_opencl() || oclc_finish(NULL);
    return oclc_leave("oclcSamplerDestroy",
                      failed || (sampler && oclc_status(oclc_cl.ReleaseSampler(sampler))));
}
