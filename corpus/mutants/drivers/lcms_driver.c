#include "lcms2.h"
#include "mut.h"
#include <stdio.h>
#include <stdlib.h>

static cmsHPROFILE screen(void)
{
    const cmsCIExyYTRIPLE primaries = {{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
    cmsUInt16Number steps[300];
    const unsigned count = 20 + rnd(280);
    for (unsigned i = 0; i < count; i++)
        steps[i] = (cmsUInt16Number)(65535.0 * i * i / (count - 1) / (count - 1));
    cmsToneCurve *curves[3] = {cmsBuildGamma(NULL, 2.2), cmsBuildGamma(NULL, 1.8),
                               cmsBuildTabulatedToneCurve16(NULL, count, steps)};
    const cmsHPROFILE profile = cmsCreateRGBProfile(cmsD50_xyY(), &primaries, curves);
    cmsFreeToneCurveTriple(curves);
    return profile;
}

static cmsHPROFILE saved_and_read(cmsHPROFILE profile)
{
    cmsUInt32Number size;
    cmsMLU *name = cmsMLUalloc(NULL, 1);
    char language[] = "aa";
    for (unsigned i = 1 + rnd(9); i > 0; i--, language[1]++)
        cmsMLUsetASCII(name, language, "GB", "the screen in the upstairs office" + rnd(30));
    cmsWriteTag(profile, cmsSigProfileDescriptionTag, name);
    cmsMLUfree(name);
    cmsSaveProfileToMem(profile, NULL, &size);
    void *bytes = malloc(size);
    cmsSaveProfileToMem(profile, bytes, &size);
    cmsCloseProfile(profile);
    profile = cmsOpenProfileFromMem(bytes, size);
    free(bytes);
    cmsReadTag(profile, cmsSigProfileDescriptionTag);
    return profile;
}

int main(int argc, char **argv)
{
    static cmsUInt16Number pixels[600];
    int order[3];
    start(argc, argv, order, 3);
    for (int i = 0; i < 3; i++) {
        const cmsHPROFILE from = saved_and_read(screen());
        const cmsHPROFILE to = order[i] ? cmsCreate_sRGBProfile() : cmsCreateLab4Profile(NULL);
        const cmsUInt32Number format = order[i] == 2 ? TYPE_RGB_8 : TYPE_RGB_16;
        const cmsHTRANSFORM transform =
            cmsCreateTransform(from, format, to, order[i] ? format : TYPE_Lab_16, INTENT_PERCEPTUAL,
                               cmsFLAGS_GRIDPOINTS(3 + rnd(5)));
        if (!transform)
            return puts("script failed") < 0;
        cmsDoTransform(transform, pixels, pixels, 1 + rnd(199));
        cmsCloseProfile(saved_and_read(cmsTransform2DeviceLink(transform, 4.3, 0)));
        cmsDeleteTransform(transform);
        cmsCloseProfile(from);
        cmsCloseProfile(to);
    }
    return 0;
}
