#include "cJSON.h"
#include "mut.h"
#include <stdio.h>
#include <stdlib.h>

/* Debian's package of cJSON, against which this file is linted, has no header for these. */
cJSON *cJSONUtils_GeneratePatches(cJSON *from, cJSON *to);
int cJSONUtils_ApplyPatches(cJSON *target, const cJSON *patches);
cJSON *cJSONUtils_MergePatch(cJSON *target, const cJSON *patch);
void cJSONUtils_SortObject(cJSON *target);
char *cJSONUtils_FindPointerFromObjectTo(const cJSON *root, const cJSON *part);

static cJSON *catalogue(int size)
{
    cJSON *root = cJSON_CreateObject(), *rows = cJSON_AddArrayToObject(root, "rows");
    for (int i = 0; i < size; i++) {
        char name[64];
        snprintf(name, sizeof name, "item \"%0*d\"\n~/", (int)rnd(30), i);
        cJSON *row = cJSON_CreateObject();
        cJSON_AddStringToObject(row, "name", name);
        cJSON_AddNumberToObject(row, name, rnd(1000) / 8.0);
        cJSON_AddItemToObject(row, "sizes", cJSON_CreateIntArray((int[]){1, 2, i}, 3));
        cJSON_InsertItemInArray(rows, (int)rnd(i + 1), row);
    }
    return root;
}

static void edit(cJSON *root, int size)
{
    cJSON *rows = cJSON_GetObjectItem(root, "rows");
    cJSON_DeleteItemFromArray(rows, (int)rnd(size));
    cJSON_AddItemToArray(rows, cJSON_DetachItemFromArray(rows, 0));
    cJSON *row = cJSON_GetArrayItem(rows, (int)rnd(size - 1));
    cJSON_SetValuestring(cJSON_GetObjectItem(row, "name"),
                         "a name that is longer than any other was before");
    cJSON_ReplaceItemInObject(row, "sizes", cJSON_CreateString("none"));
    cJSONUtils_SortObject(row);
    free(cJSONUtils_FindPointerFromObjectTo(root, row));
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    for (int i = 0; i < 6; i++) {
        int size = 4 + (int)rnd(30);
        cJSON *before = catalogue(size);
        char *text = order[i] % 2 ? cJSON_Print(before) : cJSON_PrintBuffered(before, 16, 0);
        cJSON *after = cJSON_Parse(text), *copy = cJSON_Duplicate(before, 1);
        free(text);
        edit(after, size);
        cJSON *patches = cJSONUtils_GeneratePatches(copy, after);
        cJSONUtils_ApplyPatches(before, patches);
        copy = cJSONUtils_MergePatch(copy, after);
        cJSON_Delete(patches);
        cJSON_Delete(after);
        cJSON_Delete(before);
        cJSON_Delete(copy);
    }
    return 0;
}
