#include "mut.h"
#include "png.h"
#include <stdio.h>
#include <string.h>

static char caption[900];

static void draw(FILE *file, int job)
{
    static const int kinds[] = {PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_PALETTE, PNG_COLOR_TYPE_GA};
    static png_byte pixels[60][240], clear[40];
    static png_color palette[256];
    png_bytep rows[60];
    const unsigned height = 5 + rnd(55);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, 5 + rnd(55), height, 8, kinds[job % 3], job / 3, 0, 0);
    if (job % 3 == 1) {
        png_set_PLTE(png, info, palette, 256);
        png_set_tRNS(png, info, clear, 1 + (int)rnd(39), NULL);
    }
    png_set_gAMA(png, info, 0.7);
    for (int i = 1 + (int)rnd(14); i > 0; i--)
        png_set_text(png, info, &(png_text){i % 3 - 1, "Note", caption + rnd(sizeof caption)}, 1);
    for (unsigned y = 0; y < height; y++)
        for (unsigned x = 0; x < sizeof pixels[y]; x++)
            (rows[y] = pixels[y])[x] = (png_byte)(x * y + rnd(3));
    png_set_rows(png, info, rows);
    png_write_png(png, info, 0, NULL);
    png_destroy_write_struct(&png, &info);
}

static void view(FILE *file)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_gamma(png, 2.2, 0.5);
    png_read_png(png, info, rnd(2) ? PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_GRAY_TO_RGB : 0, NULL);
    png_free_data(png, info, PNG_FREE_TEXT, 0);
    png_destroy_read_struct(&png, &info, NULL);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    memset(caption, 'c', sizeof caption - 1);
    for (int i = 0; i < 6; i++) {
        FILE *file = fopen("picture.png", "w+");
        draw(file, order[i]);
        rewind(file);
        view(file);
        fclose(file);
    }
    return 0;
}
