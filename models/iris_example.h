/*
 * iris_example: a support vector machine for 3 classes, in float.
 * Kernel: rbf, gamma 0.1, 30 vectors.
 *
 * Made by svmkit 0.1.0. Do not edit; to make it again:
 *     svmkit export MODEL --target c -o iris_example.h --precision float --name iris_example
 *
 * Usage. Give raw readings, in the order below: the scaler is inside. iris_example_in_range catches wrong units
 * and dead sensors.
 *     float x[IRIS_EXAMPLE_N_FEATURES] = { ... };
 *     if (iris_example_in_range(x)) {
 *         int cls = iris_example_predict(x);
 *         if (cls == IRIS_EXAMPLE_CLASS_VIRGINICA) { puts(iris_example_label(cls)); }
 *     }
 *
 * Every function is reentrant. To keep one copy of the tables for several source files, define
 * IRIS_EXAMPLE_SHARED_TABLES in all of them and IRIS_EXAMPLE_DEFINE_TABLES in one.
 *
 * Index  Feature          Range in training
 * 0      sepal_length_cm  4.3 to 7.7
 * 1      sepal_width_cm   2 to 4.4
 * 2      petal_length_cm  1 to 6.7
 * 3      petal_width_cm   0.1 to 2.5
 * Readings saturate at +-4.79e+14.
 *
 * For iris_example_predict, built by GCC at -Os. Flash is an estimate; the others are bounds.
 *     Core               Flash     RAM      Cycles
 *     cortex-m0plus       4586     143      133041
 *     cortex-m3           2783     153       60271
 *     cortex-m4f          1544      95        4040
 *     cortex-m33          1544      95        4040
 *     rv32imc             5882     206      108740
 *     atmega328p          3045      92      163301
 *     atmega2560          3151      90      175540
 */

#ifndef IRIS_EXAMPLE_SVMKIT_H
#define IRIS_EXAMPLE_SVMKIT_H

#include <stdint.h>
#if defined(__AVR__)
#include <avr/pgmspace.h>
#endif

/* ---- Constants ---- */

#define IRIS_EXAMPLE_N_FEATURES 4
#define IRIS_EXAMPLE_N_SCORES 3
#define IRIS_EXAMPLE_N_CLASSES 3
#define IRIS_EXAMPLE_LABEL_SIZE 11 /* the longest label, with its terminator */
#define IRIS_EXAMPLE_FINGERPRINT 0x163BC9AEUL /* identifies the model, whatever the precision */

#define IRIS_EXAMPLE_CLASS_SETOSA 0
#define IRIS_EXAMPLE_CLASS_VERSICOLOR 1
#define IRIS_EXAMPLE_CLASS_VIRGINICA 2

#define IRIS_EXAMPLE_FEATURE_SEPAL_LENGTH_CM 0
#define IRIS_EXAMPLE_FEATURE_SEPAL_WIDTH_CM 1
#define IRIS_EXAMPLE_FEATURE_PETAL_LENGTH_CM 2
#define IRIS_EXAMPLE_FEATURE_PETAL_WIDTH_CM 3

/* ---- Calls on a row of IRIS_EXAMPLE_N_FEATURES readings. A call that is not used costs nothing. ---- */

/* The class's index. */
static inline int iris_example_predict(const float *x);

/* The IRIS_EXAMPLE_N_SCORES scores. One for each pair of classes: (0, 1), (0, 2) ... (1, 2) ... Below 0 votes for the second. */
static inline void iris_example_scores(const float *x, float *scores);

/* 1 if every reading is within the training range, widened by its own width on each side; else 0. */
static inline int iris_example_in_range(const float *x);

/* The label as it stood in the training file, or "" for no class. On AVR these strings take RAM if this is called. */
static inline const char *iris_example_label(int cls);

/* The same, copied from flash into `text`, which must hold IRIS_EXAMPLE_LABEL_SIZE characters. */
static inline void iris_example_label_copy(int cls, char *text);

/* 1 if the tables are intact and a few known rows get their known answers; else 0. */
static inline int iris_example_self_test(void);

/* ==== The rest is how it is done. Firmware needs no name that has "impl" in it. ==== */

/* ---- Tables ---- */

typedef unsigned int iris_example_impl_index_t;

/* Where a table goes. Define IRIS_EXAMPLE_TABLE_ATTRIBUTE to choose for yourself. */
#if defined(IRIS_EXAMPLE_TABLE_ATTRIBUTE)
#define IRIS_EXAMPLE_IMPL_FLASH(section_name) IRIS_EXAMPLE_TABLE_ATTRIBUTE
#elif defined(__AVR_HAVE_ELPM__) /* among the code, since other PROGMEM data works only in the first 64 kB */
#define IRIS_EXAMPLE_IMPL_FLASH(section_name) __attribute__((section(".text.iris_example_" section_name), aligned(2))) /* an odd size would misalign code */
#elif defined(__AVR__)
#define IRIS_EXAMPLE_IMPL_FLASH(section_name) PROGMEM
#elif defined(ESP8266) /* here and on the Teensy 4, plain const data would be copied to RAM */
#define IRIS_EXAMPLE_IMPL_FLASH(section_name) __attribute__((section(".irom.text.iris_example_" section_name)))
#elif defined(__IMXRT1062__)
#define IRIS_EXAMPLE_IMPL_FLASH(section_name) __attribute__((section(".progmem.iris_example_" section_name)))
#else
#define IRIS_EXAMPLE_IMPL_FLASH(section_name)
#endif

#if defined(__AVR__) /* IRIS_EXAMPLE_IMPL_AT is the address of a table's entry, and IRIS_EXAMPLE_IMPL_READ the entry at an address */
#if defined(__AVR_HAVE_ELPM__) /* more than 64 kB of flash, so a table may lie beyond a pointer's reach */
typedef uint32_t iris_example_impl_address_t;
#define IRIS_EXAMPLE_IMPL_AT(table, i) ((__extension__ pgm_get_far_address(table)) + ((uint32_t)(i) * sizeof((table)[0])))
#define IRIS_EXAMPLE_IMPL_READ(size, address) pgm_read_##size##_far(address)
#else
typedef uint16_t iris_example_impl_address_t;
#define IRIS_EXAMPLE_IMPL_AT(table, i) ((uint16_t)&(table)[(i)])
#define IRIS_EXAMPLE_IMPL_READ(size, address) pgm_read_##size((const iris_example_impl_##size##_in_flash *)(uint16_t)(address))
typedef uint8_t iris_example_impl_byte_in_flash;
typedef uint16_t iris_example_impl_word_in_flash;
typedef uint32_t iris_example_impl_dword_in_flash;
typedef float iris_example_impl_float_in_flash;
#endif
#elif defined(ESP8266) /* whose flash can be read only in whole, aligned words */
static inline uint32_t iris_example_impl_flash_bits(const void *at)
{
    typedef uint32_t __attribute__((may_alias)) word_t;
    return *(const volatile word_t *)((uintptr_t)at & ~(uintptr_t)3u) >> (8u * ((uintptr_t)at & 3u));
}
#define IRIS_EXAMPLE_IMPL_ENTRY(type, entry) ((sizeof(type) < 4u) ? (type)iris_example_impl_flash_bits(&(entry)) : *(const volatile type *)&(entry))
#else
#define IRIS_EXAMPLE_IMPL_ENTRY(type, entry) (entry)
#endif

#if defined(IRIS_EXAMPLE_SHARED_TABLES) || defined(IRIS_EXAMPLE_DEFINE_TABLES)
#define IRIS_EXAMPLE_IMPL_TABLE const
#if defined(__cplusplus)
extern "C" {
#endif
extern const float iris_example_impl_centre_table[];
extern const float iris_example_impl_fill_table[];
extern const float iris_example_impl_scale_table[];
extern const float iris_example_impl_vector_table[];
extern const float iris_example_impl_offset_table[];
extern const float iris_example_impl_intercept_table[];
extern const float iris_example_impl_coefficient_table[];
extern const float iris_example_impl_lowest_table[];
extern const float iris_example_impl_highest_table[];
extern const uint8_t iris_example_impl_label_byte_table[];
extern const uint8_t iris_example_impl_label_start_table[];
extern const float iris_example_impl_test_reading_table[];
extern const float iris_example_impl_test_slack_table[];
extern const float iris_example_impl_test_score_table[];
extern const uint8_t iris_example_impl_test_class_table[];
#if defined(__cplusplus)
}
#endif
#else
#define IRIS_EXAMPLE_IMPL_TABLE static const
#endif

#if !defined(IRIS_EXAMPLE_SHARED_TABLES) || defined(IRIS_EXAMPLE_DEFINE_TABLES)

/* Subtracted from each reading. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_centre_table[4] IRIS_EXAMPLE_IMPL_FLASH("centre") = {
    6.1f, 3.0f, 4.8f, 1.55f,
};

/* What stands in for NaN: the training mean. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_fill_table[4] IRIS_EXAMPLE_IMPL_FLASH("fill") = {
    5.8733335f, 3.0990477f, 3.7666667f, 1.1933334f,
};

/* The scaler and gamma in one factor. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_scale_table[4] IRIS_EXAMPLE_IMPL_FLASH("scale") = {
    0.47819418f, 0.8807078f, 0.21784872f, 0.5099779f,
};

/* A row for each vector. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_vector_table[120] IRIS_EXAMPLE_IMPL_FLASH("vector") = {
    1.1476659f, 0.8807078f, 0.1307093f, -0.15299343f,
    -0.76511073f, -0.17614156f, -0.04356966f, 0.05099775f,
    -0.38255543f, -0.35228312f, -0.13070916f, -0.4589802f,
    -1.5302215f, -1.4091325f, -0.82782507f, -0.6629713f,
    0.38255525f, -2.4659817f, 1.4378016f, 1.1729491f,
    0.5738329f, 1.232991f, 0.34855804f, 0.2549889f,
    0.095638745f, 1.4091326f, -0.08713939f, 0.05099775f,
    -0.19127776f, -0.5284247f, 0.043569837f, -0.05099783f,
    1.0520271f, 1.7614156f, 0.5664067f, 0.5609756f,
    -0.19127776f, 0.5284247f, -0.04356966f, -0.254989f,
    -9.738388e-08f, 0.17614156f, 0.043569837f, 0.15299334f,
    0.95638824f, -0.5284247f, 1.3506622f, 1.0709535f,
    0.4781941f, 0.17614156f, 0.52283704f, 0.2549889f,
    -0.09563893f, 0.35228312f, 6.414698e-08f, -0.254989f,
    0.19127758f, -0.35228312f, 6.414698e-08f, -0.254989f,
    -9.738388e-08f, 4.1889705e-09f, -0.04356966f, -0.254989f,
    -0.19127776f, 0.8807078f, -0.04356966f, 0.05099775f,
    -0.669472f, 0.35228312f, 6.414698e-08f, 0.15299334f,
    -1.0520272f, 4.1889705e-09f, -0.43569738f, -0.05099783f,
    1.0520271f, 4.1889705e-09f, 1.3942319f, 1.3769403f,
    -0.5738331f, 4.1889705e-09f, -0.08713939f, -0.15299343f,
    0.38255525f, 0.7045663f, 0.5664067f, 0.5609756f,
    -0.19127776f, 0.35228312f, -0.13070916f, 0.05099775f,
    -0.28691658f, -0.17614156f, -0.30498812f, -0.254989f,
    -0.09563893f, -0.7045663f, -0.2614184f, -0.7649669f,
    0.095638745f, 0.5284247f, -0.13070916f, -0.05099783f,
    0.095638745f, -0.7045663f, 0.1307093f, -0.05099783f,
    1.2433047f, 4.1889705e-09f, 1.4813714f, 1.2749447f,
    -0.19127776f, 1.232991f, 0.17427906f, 0.2549889f,
    0.19127758f, 4.1889705e-09f, -0.13070916f, -0.254989f,
};

/* The part of each vector's kernel argument that does not depend on the readings. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_offset_table[30] IRIS_EXAMPLE_IMPL_FLASH("offset") = {
    0.53331876f, 0.15522984f, 0.12454994f, 1.3630143f, 2.4176242f, 0.50901574f, 0.5012489f, 0.080079734f,
    1.2112141f, 0.09568438f, 0.014082785f, 1.0412853f, 0.14951834f, 0.049567398f, 0.056427475f, 0.016729426f,
    0.20418312f, 0.14892577f, 0.32479855f, 1.236652f, 0.09007117f, 0.3195681f, 0.045094058f, 0.06784603f,
    0.2897686f, 0.07701627f, 0.13131154f, 1.3414379f, 0.41306162f, 0.029672846f,
};

/* Where each sum starts. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_intercept_table[3] IRIS_EXAMPLE_IMPL_FLASH("intercept") = {
    -0.01203187f, -0.12691054f, -0.12090244f,
};

/* Each vector's coefficient in each score. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_coefficient_table[90] IRIS_EXAMPLE_IMPL_FLASH("coefficient") = {
    0.0f, -1.3402232f, -4.5635147f,
    0.0f, 0.0f, 10.0f,
    0.0f, 0.0f, -8.694386f,
    0.0f, -0.75435704f, 0.0f,
    0.57291985f, 0.84115523f, 0.0f,
    0.0f, 0.0f, 9.956587f,
    0.0f, 0.0f, -10.0f,
    0.0f, 0.0f, 6.5966578f,
    -0.7423211f, 0.0f, 0.0f,
    0.0f, 0.0f, -2.8393955f,
    0.0f, 0.0f, 5.1534824f,
    1.1336718f, 0.0f, 0.0f,
    -2.0783474f, 0.0f, 0.0f,
    0.0f, 0.0f, -10.0f,
    0.0f, 0.0f, 10.0f,
    0.0f, 0.0f, -10.0f,
    0.0f, 0.0f, 10.0f,
    0.0f, 0.0f, 3.6925688f,
    0.0f, 0.0f, -10.0f,
    1.8042926f, 0.65471566f, 0.0f,
    0.0f, 0.0f, 10.0f,
    -0.113944635f, 0.0f, 0.0f,
    0.0f, -0.32341182f, -10.0f,
    0.0f, 0.0f, -0.2833868f,
    0.0f, -0.044472028f, 0.0f,
    0.0f, 0.0f, 10.0f,
    -0.576271f, 0.0f, 0.0f,
    0.0f, 0.96659315f, 0.0f,
    0.0f, 0.0f, 0.3094542f,
    0.0f, 0.0f, -9.328068f,
};

/* The lowest plausible reading of each feature. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_lowest_table[4] IRIS_EXAMPLE_IMPL_FLASH("lowest") = {
    0.9f, -0.4f, -4.7f, -2.3f,
};

/* The highest. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_highest_table[4] IRIS_EXAMPLE_IMPL_FLASH("highest") = {
    11.1f, 6.8f, 12.4f, 4.9f,
};

/* The labels in UTF-8, each ended by 0. */
IRIS_EXAMPLE_IMPL_TABLE uint8_t iris_example_impl_label_byte_table[28] IRIS_EXAMPLE_IMPL_FLASH("label_byte") = {
    115, 101, 116, 111, 115, 97, 0, 118, 101, 114, 115, 105, 99, 111, 108, 111, 114, 0, 118, 105, 114, 103, 105,
    110, 105, 99, 97, 0,
};

/* Where each begins. */
IRIS_EXAMPLE_IMPL_TABLE uint8_t iris_example_impl_label_start_table[3] IRIS_EXAMPLE_IMPL_FLASH("label_start") = {
    0, 7, 18,
};

/* The self-test's rows. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_test_reading_table[12] IRIS_EXAMPLE_IMPL_FLASH("test_reading") = {
    5.7336545f, 3.0336545f, 4.1346173f, 1.5227573f,
    5.0123787f, 3.08665f, 1.5876215f, 0.2247571f,
    6.367974f, 3.2656207f, 5.2656207f, 2.098431f,
};

/* How far rounding may move each row's scores. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_test_slack_table[3] IRIS_EXAMPLE_IMPL_FLASH("test_slack") = {
    0.0033295006f, 0.0049736775f, 0.003507357f,
};

/* Their scores. */
IRIS_EXAMPLE_IMPL_TABLE float iris_example_impl_test_score_table[9] IRIS_EXAMPLE_IMPL_FLASH("test_score") = {
    -1.20325f, -0.6383827f, 1.0905204f,
    1.0719825f, 1.0515915f, 3.4208243f,
    -1.3017222f, -1.0390832f, -1.4229845f,
};

/* Their classes. */
IRIS_EXAMPLE_IMPL_TABLE uint8_t iris_example_impl_test_class_table[3] IRIS_EXAMPLE_IMPL_FLASH("test_class") = {
    1, 0, 2,
};

#endif

/* Entry i of each table. */
#if defined(__AVR__)
static inline float iris_example_impl_centre(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_centre_table, i)); }
static inline float iris_example_impl_fill(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_fill_table, i)); }
static inline float iris_example_impl_scale(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_scale_table, i)); }
static inline float iris_example_impl_vector(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_vector_table, i)); }
static inline float iris_example_impl_offset(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_offset_table, i)); }
static inline float iris_example_impl_intercept(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_intercept_table, i)); }
static inline float iris_example_impl_coefficient(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_coefficient_table, i)); }
static inline float iris_example_impl_lowest(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_lowest_table, i)); }
static inline float iris_example_impl_highest(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_highest_table, i)); }
static inline uint8_t iris_example_impl_label_byte(iris_example_impl_index_t i)
    { return (uint8_t)IRIS_EXAMPLE_IMPL_READ(byte, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_label_byte_table, i)); }
static inline uint8_t iris_example_impl_label_start(iris_example_impl_index_t i)
    { return (uint8_t)IRIS_EXAMPLE_IMPL_READ(byte, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_label_start_table, i)); }
static inline float iris_example_impl_test_reading(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_test_reading_table, i)); }
static inline float iris_example_impl_test_slack(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_test_slack_table, i)); }
static inline float iris_example_impl_test_score(iris_example_impl_index_t i)
    { return (float)IRIS_EXAMPLE_IMPL_READ(float, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_test_score_table, i)); }
static inline uint8_t iris_example_impl_test_class(iris_example_impl_index_t i)
    { return (uint8_t)IRIS_EXAMPLE_IMPL_READ(byte, IRIS_EXAMPLE_IMPL_AT(iris_example_impl_test_class_table, i)); }
static inline iris_example_impl_address_t iris_example_impl_vector_address(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_AT(iris_example_impl_vector_table, i); }
#else
static inline float iris_example_impl_centre(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_centre_table[i]); }
static inline float iris_example_impl_fill(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_fill_table[i]); }
static inline float iris_example_impl_scale(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_scale_table[i]); }
static inline float iris_example_impl_vector(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_vector_table[i]); }
static inline float iris_example_impl_offset(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_offset_table[i]); }
static inline float iris_example_impl_intercept(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_intercept_table[i]); }
static inline float iris_example_impl_coefficient(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_coefficient_table[i]); }
static inline float iris_example_impl_lowest(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_lowest_table[i]); }
static inline float iris_example_impl_highest(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_highest_table[i]); }
static inline uint8_t iris_example_impl_label_byte(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(uint8_t, iris_example_impl_label_byte_table[i]); }
static inline uint8_t iris_example_impl_label_start(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(uint8_t, iris_example_impl_label_start_table[i]); }
static inline float iris_example_impl_test_reading(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_test_reading_table[i]); }
static inline float iris_example_impl_test_slack(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_test_slack_table[i]); }
static inline float iris_example_impl_test_score(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(float, iris_example_impl_test_score_table[i]); }
static inline uint8_t iris_example_impl_test_class(iris_example_impl_index_t i) { return IRIS_EXAMPLE_IMPL_ENTRY(uint8_t, iris_example_impl_test_class_table[i]); }
#endif

/* ---- Arithmetic ---- */

#define IRIS_EXAMPLE_IMPL_N_VECTORS 30u
#define IRIS_EXAMPLE_IMPL_N_DIMENSIONS 4u
#define IRIS_EXAMPLE_IMPL_ROW 4u /* from one vector to the next */

#if defined(__GNUC__) && (__GNUC__ >= 8) && (defined(__ARM_FP) || defined(__riscv_flen))
#define IRIS_EXAMPLE_IMPL_UNROLLED _Pragma("GCC unroll 16")
#else
#define IRIS_EXAMPLE_IMPL_UNROLLED
#endif

/* Floats are examined by their bits, which needs no library routine and stays right under -ffast-math. */
#define IRIS_EXAMPLE_IMPL_SIGN 0x80000000u
#define IRIS_EXAMPLE_IMPL_INFINITY 0x7F800000u /* a larger magnitude is NaN */

typedef union {
    float value;
    uint32_t bits;
} iris_example_impl_float_t;

static inline uint32_t iris_example_impl_bits(float value)
{
    iris_example_impl_float_t both;
    both.value = value;
    return both.bits;
}

static inline float iris_example_impl_from_bits(uint32_t bits)
{
    iris_example_impl_float_t both;
    both.bits = bits;
    return both.value;
}

static inline uint32_t iris_example_impl_magnitude(float value)
{
    return iris_example_impl_bits(value) & ~IRIS_EXAMPLE_IMPL_SIGN;
}

/* An integer that sorts as the float does. NaN lies beyond the infinities. */
static inline int32_t iris_example_impl_rank(float value)
{
    const int32_t magnitude = (int32_t)iris_example_impl_magnitude(value);
    return (iris_example_impl_bits(value) >= IRIS_EXAMPLE_IMPL_SIGN) ? -magnitude : magnitude;
}

/* 2^-t for t > -1/2, as 2^f by a polynomial, with the nearest whole number taken off the exponent's bits. */
static inline float iris_example_impl_halved_float(float t)
{
    float result = 0.0f;
    if ((int32_t)iris_example_impl_bits(t) < (int32_t)0x42C80000u) { /* 100.0f */
        const int32_t whole = (int32_t)(t + 0.5f);
        const float f = (float)whole - t;
        result = 0.0013390863f;
        result = (result * f) + 0.009676032f;
        result = (result * f) + 0.05550357f;
        result = (result * f) + 0.24022107f;
        result = (result * f) + 0.6931472f;
        result = (result * f) + 1.0000001f;
        result = iris_example_impl_from_bits(iris_example_impl_bits(result) - ((uint32_t)whole << 23));
    }
    return result;
}

typedef float iris_example_impl_sum_t;

/* One row of readings, ready for the sums. */
typedef struct {
    float z[IRIS_EXAMPLE_IMPL_N_DIMENSIONS]; /* centred and scaled */
    float energy; /* |z|^2 */
} iris_example_impl_point_t;

/* Reading j from its centre, with the training mean for NaN. It saturates, so that nothing after it can overflow. */
static inline float iris_example_impl_tamed(iris_example_impl_index_t j, float reading)
{
    const float limit = 4.79219e+14f;
    float value = reading;
    if (iris_example_impl_magnitude(reading) > iris_example_impl_bits(limit)) {
        const float end = iris_example_impl_from_bits(iris_example_impl_bits(limit) | (iris_example_impl_bits(reading) & IRIS_EXAMPLE_IMPL_SIGN));
        value = (iris_example_impl_magnitude(reading) > IRIS_EXAMPLE_IMPL_INFINITY) ? iris_example_impl_fill(j) : end;
    }
    return value - iris_example_impl_centre(j);
}

static inline void iris_example_impl_load(const float *x, iris_example_impl_point_t *point)
{
    float energy = 0.0f;
    for (iris_example_impl_index_t j = 0u; j < IRIS_EXAMPLE_IMPL_N_DIMENSIONS; j++) {
        point->z[j] = iris_example_impl_tamed(j, x[j]) * iris_example_impl_scale(j);
        energy += point->z[j] * point->z[j];
    }
    point->energy = energy;
}

/* t = |z - v|^2 for vector i, as |z|^2 + |v|^2 - 2 z.v; the table holds -2 v. The kernel is 2^-t. */
static inline float iris_example_impl_argument(const iris_example_impl_point_t *point, iris_example_impl_index_t i)
{
#if defined(__AVR__)
    const iris_example_impl_address_t row = iris_example_impl_vector_address(i * IRIS_EXAMPLE_IMPL_ROW);
#else
    const float *row = &iris_example_impl_vector_table[i * IRIS_EXAMPLE_IMPL_ROW];
#endif
    float total = point->energy + iris_example_impl_offset(i);
    IRIS_EXAMPLE_IMPL_UNROLLED
    for (iris_example_impl_index_t j = 0u; j < IRIS_EXAMPLE_IMPL_N_DIMENSIONS; j++) {
#if defined(__AVR__)
        const float v = IRIS_EXAMPLE_IMPL_READ(float, row + ((iris_example_impl_address_t)j * sizeof(float)));
#else
        const float v = row[j];
#endif
        total += point->z[j] * v;
    }
    return total;
}

typedef float iris_example_impl_value_t;

static inline iris_example_impl_value_t iris_example_impl_kernel(float t)
{
    return iris_example_impl_halved_float(t);
}

static inline iris_example_impl_sum_t iris_example_impl_term(float factor, iris_example_impl_value_t value)
{
    return factor * value;
}

static inline void iris_example_impl_start_sums(iris_example_impl_sum_t *sums)
{
    sums[0] = (iris_example_impl_sum_t)iris_example_impl_intercept(0u);
    sums[1] = (iris_example_impl_sum_t)iris_example_impl_intercept(1u);
    sums[2] = (iris_example_impl_sum_t)iris_example_impl_intercept(2u);
}

static inline void iris_example_impl_add_vectors(const iris_example_impl_point_t *point, iris_example_impl_sum_t *sums)
{
    for (iris_example_impl_index_t i = 0u; i < IRIS_EXAMPLE_IMPL_N_VECTORS; i++) {
        const iris_example_impl_value_t value = iris_example_impl_kernel(iris_example_impl_argument(point, i));
        sums[0] += iris_example_impl_term(iris_example_impl_coefficient((3u * i) + 0u), value);
        sums[1] += iris_example_impl_term(iris_example_impl_coefficient((3u * i) + 1u), value);
        sums[2] += iris_example_impl_term(iris_example_impl_coefficient((3u * i) + 2u), value);
    }
}

static inline void iris_example_impl_sum(const iris_example_impl_point_t *point, iris_example_impl_sum_t *sums)
{
    iris_example_impl_start_sums(sums);
    iris_example_impl_add_vectors(point, sums);
}

/* Through a volatile pointer, or the compiler would turn the loop into a call to the C library's memset. */
static inline void iris_example_impl_no_losses(volatile uint8_t *losses)
{
    for (int cls = 0; cls < IRIS_EXAMPLE_N_CLASSES; cls++) {
        losses[cls] = 0u;
    }
}

/* A tie goes to the lowest index. */
static inline int iris_example_impl_least_beaten(const uint8_t *losses)
{
    int best = 0;
    for (int cls = 1; cls < IRIS_EXAMPLE_N_CLASSES; cls++) {
        best = (losses[cls] < losses[best]) ? cls : best;
    }
    return best;
}

/* Each pair of classes has a score, and the first of the pair loses if it is below 0. */
static inline int iris_example_impl_winner(const iris_example_impl_sum_t *sums)
{
    uint8_t losses[IRIS_EXAMPLE_N_CLASSES];
    iris_example_impl_index_t pair = 0u;
    iris_example_impl_no_losses(losses);
    for (int first = 0; first < IRIS_EXAMPLE_N_CLASSES; first++) {
        for (int second = first + 1; second < IRIS_EXAMPLE_N_CLASSES; second++) {
            losses[(sums[pair] < 0.0f) ? first : second]++;
            pair++;
        }
    }
    return iris_example_impl_least_beaten(losses);
}

static inline int iris_example_impl_decide(const iris_example_impl_point_t *point)
{
    iris_example_impl_sum_t sums[IRIS_EXAMPLE_N_SCORES];
    iris_example_impl_sum(point, sums);
    return iris_example_impl_winner(sums);
}

/* ---- The calls ---- */

static inline void iris_example_scores(const float *x, float *scores)
{
    iris_example_impl_point_t point;
    iris_example_impl_load(x, &point);
    iris_example_impl_sum(&point, scores);
}

static inline int iris_example_predict(const float *x)
{
    iris_example_impl_point_t point;
    iris_example_impl_load(x, &point);
    return iris_example_impl_decide(&point);
}

static inline int iris_example_in_range(const float *x)
{
    int plausible = 1;
    for (iris_example_impl_index_t j = 0u; j < (iris_example_impl_index_t)IRIS_EXAMPLE_N_FEATURES; j++) {
        const int32_t rank = iris_example_impl_rank(x[j]);
        if ((rank < iris_example_impl_rank(iris_example_impl_lowest(j))) || (rank > iris_example_impl_rank(iris_example_impl_highest(j)))) {
            plausible = 0;
        }
    }
    return plausible;
}

static inline const char *iris_example_label(int cls)
{
    static const char *const labels[IRIS_EXAMPLE_N_CLASSES] = {
        "setosa",
        "versicolor",
        "virginica",
    };
    return ((cls >= 0) && (cls < IRIS_EXAMPLE_N_CLASSES)) ? labels[cls] : "";
}

static inline void iris_example_label_copy(int cls, char *text)
{
    iris_example_impl_index_t length = 0u;
    if ((cls >= 0) && (cls < IRIS_EXAMPLE_N_CLASSES)) {
        const iris_example_impl_index_t start = (iris_example_impl_index_t)iris_example_impl_label_start((iris_example_impl_index_t)cls);
        while ((length < ((iris_example_impl_index_t)IRIS_EXAMPLE_LABEL_SIZE - 1u)) && (iris_example_impl_label_byte(start + length) != 0u)) {
            text[length] = (char)iris_example_impl_label_byte(start + length);
            length++;
        }
    }
    text[length] = '\0';
}

static inline uint32_t iris_example_impl_mixed(uint32_t total, uint32_t word)
{
    return (total * 16777619u) + word;
}

static inline uint32_t iris_example_impl_checksum(void)
{
    volatile iris_example_impl_index_t first = 0u; /* makes the processor read the tables, not the compiler */
    uint32_t total = 0u;
    for (iris_example_impl_index_t i = first; i < 4u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_centre(i)));
    }
    for (iris_example_impl_index_t i = first; i < 4u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_fill(i)));
    }
    for (iris_example_impl_index_t i = first; i < 4u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_scale(i)));
    }
    for (iris_example_impl_index_t i = first; i < 120u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_vector(i)));
    }
    for (iris_example_impl_index_t i = first; i < 30u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_offset(i)));
    }
    for (iris_example_impl_index_t i = first; i < 3u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_intercept(i)));
    }
    for (iris_example_impl_index_t i = first; i < 90u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_coefficient(i)));
    }
    for (iris_example_impl_index_t i = first; i < 4u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_lowest(i)));
    }
    for (iris_example_impl_index_t i = first; i < 4u; i++) {
        total = iris_example_impl_mixed(total, iris_example_impl_bits(iris_example_impl_highest(i)));
    }
    for (iris_example_impl_index_t i = first; i < 28u; i++) {
        total = iris_example_impl_mixed(total, (uint32_t)iris_example_impl_label_byte(i));
    }
    for (iris_example_impl_index_t i = first; i < 3u; i++) {
        total = iris_example_impl_mixed(total, (uint32_t)iris_example_impl_label_start(i));
    }
    return total;
}

static inline int iris_example_self_test(void)
{
    float x[IRIS_EXAMPLE_N_FEATURES];
    volatile float *readings = x; /* or the copy would become a call to the C library */
    float scores[IRIS_EXAMPLE_N_SCORES];
    int passed = 0;
    if (iris_example_impl_checksum() == 0x012AAAA4u) {
        passed = 1;
    }
    for (iris_example_impl_index_t row = 0u; (row < 3u) && (passed != 0); row++) {
        for (iris_example_impl_index_t j = 0u; j < (iris_example_impl_index_t)IRIS_EXAMPLE_N_FEATURES; j++) {
            readings[j] = iris_example_impl_test_reading((row * (iris_example_impl_index_t)IRIS_EXAMPLE_N_FEATURES) + j);
        }
        iris_example_scores(x, scores);
        for (iris_example_impl_index_t s = 0u; s < (iris_example_impl_index_t)IRIS_EXAMPLE_N_SCORES; s++) {
            const float known = iris_example_impl_test_score((row * (iris_example_impl_index_t)IRIS_EXAMPLE_N_SCORES) + s);
            passed = (iris_example_impl_magnitude(scores[s] - known) <= iris_example_impl_bits(iris_example_impl_test_slack(row))) ? passed : 0;
        }
        passed = (iris_example_predict(x) == (int)iris_example_impl_test_class(row)) ? passed : 0;
    }
    return passed;
}

#endif
