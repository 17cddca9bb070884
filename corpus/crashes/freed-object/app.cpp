// C++ objects that are used after delete, and one that only looks so.
#include <stdio.h>

#include "scenario.h"

struct Shape {
    virtual ~Shape()
    {
    }
    virtual int area() const
    {
        return 1;
    }
    long id = 0;
};

struct Layer {
    long depth;
    Shape *shape;
};

struct Scene {
    Shape *first;
    long count;
    Shape *selected;
    char pixels[4000];
};

OPAQUE int draw(const Shape *shape)
{
    return shape->area() + 1;
}

OPAQUE long shape_id(const Layer *layer)
{
    return layer->shape->id;
}

OPAQUE long first_id(const Scene *scene)
{
    return scene->first->id;
}

OPAQUE long selected_id(const Scene *scene)
{
    return scene->selected->id;
}

OPAQUE void *allocate(size_t size)
{
    return malloc(size);
}

OPAQUE void release(void *block)
{
    free(block);
}

static void virtual_call()
{
    Shape *volatile shape = new Shape;
    delete shape;
    draw(shape);
}

// The second word of a freed block holds a random key.
static void second_field()
{
    Layer *layer = static_cast<Layer *>(allocate(sizeof(Layer)));
    release(layer);
    shape_id(layer);
}

// printf() passes the key on, and by then no register points to the block.
static void printed_field()
{
    Layer *layer = static_cast<Layer *>(allocate(sizeof(Layer)));
    release(layer);
    printf("layer %s\n", reinterpret_cast<char *>(layer->shape));
}

// Too large for the thread's cache. Its owner cleared the field before freeing it.
static void large_block()
{
    Scene *scene = static_cast<Scene *>(allocate(sizeof(Scene)));
    allocate(sizeof(Scene));
    scene->selected = nullptr;
    release(scene);
    selected_id(scene);
}

// The block is in use again, with free()'s link still in a field that nobody has set.
static void reused_block()
{
    release(allocate(32));
    Scene *scene = static_cast<Scene *>(allocate(32));
    first_id(scene);
}

static void null_in_reused_block()
{
    release(allocate(32));
    Scene *scene = static_cast<Scene *>(allocate(32));
    scene->selected = nullptr;
    selected_id(scene);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"virtual-call", virtual_call},
        {"second-field", second_field},
        {"printed-field", printed_field},
        {"large-block", large_block},
        {"reused-block", reused_block},
        {"null-in-reused-block", null_in_reused_block},
        {},
    };
    return run_scenario(scenarios, argc, argv);
}
