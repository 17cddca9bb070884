// Virtual calls that meet a zero.
#include "scenario.h"

struct Shape {
    OPAQUE Shape(bool describe_now);
    virtual int area() const = 0;
};

struct Square : Shape {
    using Shape::Shape;
    int area() const override;
};

volatile long sink;

OPAQUE void describe(const Shape *shape)
{
    sink = shape->area();
}

Shape::Shape(bool describe_now)
{
    if (describe_now)
        describe(this);
}

int Square::area() const
{
    return 4;
}

static void in_constructor()
{
    Square square(true);
}

static void never_constructed()
{
    describe(static_cast<Shape *>(calloc(1, sizeof(Square))));
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"in-constructor", in_constructor},
        {"never-constructed", never_constructed},
        {nullptr, nullptr},
    };
    return run_scenario(scenarios, argc, argv);
}
