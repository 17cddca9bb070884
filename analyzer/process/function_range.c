#include "process/function_range.h"

#include "binary/fde.h"

static struct fde last_fde(struct module *module, uint64_t address)
{
    struct image *image = module_image(module);
    return image ? fde_before(image, address - module->bias) : (struct fde){0};
}

bool function_range_at(struct module *module, uint64_t address, uint64_t *start, uint64_t *end)
{
    struct fde last = last_fde(module, address);
    if (!module || address - module->bias >= last.end)
        return false;
    *start = last.start + module->bias;
    *end = last.end + module->bias;
    return true;
}

bool function_fde_at(struct module *module, uint64_t address, uint64_t *fde)
{
    struct fde last = last_fde(module, address);
    *fde = last.address + module->bias;
    return address - module->bias < last.end && last.address;
}
