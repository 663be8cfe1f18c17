/* Conversions between numbers and their text. Infinities and NaNs are spelled as hexadecimal floats whose
 * exponent is one more than the largest finite number's. */
#include "spirv/literal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"

enum { NOT_A_DIGIT = 16, LARGEST_E4M3 = 448, EXPONENT_TEXT_SIZE = 24 };

/* Larger exponents are read as this one, which no run of digits in an input can offset. */
static const int64_t EXPONENT_LIMIT = (int64_t)1 << 40;

typedef struct {
    const char *next;
    const char *end;
} Scanner;

typedef struct {
    uint32_t fraction_bits;
    int32_t bias;
} FloatLayout;

static FloatLayout float_layout(LiteralType type) {
    switch (type.kind) {
    case LITERAL_BFLOAT16: return (FloatLayout){7, 127};
    case LITERAL_FLOAT8_E4M3: return (FloatLayout){3, 7};
    case LITERAL_FLOAT8_E5M2: return (FloatLayout){2, 15};
    default:
        if (type.width == 16)
            return (FloatLayout){10, 15};
        return type.width == 32 ? (FloatLayout){23, 127} : (FloatLayout){52, 1023};
    }
}

/* The exponent field with every bit set, in its place. */
static uint64_t infinity_bits(FloatLayout layout) {
    return (uint64_t)(2 * layout.bias + 1) << layout.fraction_bits;
}

static char lower_case(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static bool skip(Scanner *scanner, char lower) {
    const bool found = scanner->next < scanner->end && lower_case(*scanner->next) == lower;
    scanner->next += found;
    return found;
}

/* Returns whether it was a minus. */
static bool skip_sign(Scanner *scanner) {
    return !skip(scanner, '+') && skip(scanner, '-');
}

static bool skip_hexadecimal_prefix(Scanner *scanner) {
    Scanner ahead = *scanner;
    if (!skip(&ahead, '0') || !skip(&ahead, 'x'))
        return false;
    *scanner = ahead;
    return true;
}

static bool take_digit(Scanner *scanner, uint32_t base, uint32_t *digit) {
    if (scanner->next == scanner->end)
        return false;
    const char character = lower_case(*scanner->next);
    *digit = NOT_A_DIGIT;
    if (character >= '0' && character <= '9')
        *digit = (uint32_t)(character - '0');
    else if (character >= 'a' && character <= 'f')
        *digit = (uint32_t)(character - 'a' + 10);
    scanner->next += *digit < base;
    return *digit < base;
}

static bool parse_integer(Scanner scanner, LiteralType type, uint64_t *bits) {
    const bool negative = skip_sign(&scanner);
    const bool hexadecimal = skip_hexadecimal_prefix(&scanner);
    if (scanner.next == scanner.end)
        return false;
    uint32_t base = *scanner.next == '0' ? 8 : 10;
    if (hexadecimal)
        base = 16;
    uint64_t magnitude = 0;
    for (uint32_t digit = 0; take_digit(&scanner, base, &digit);) {
        if (magnitude >> 32 && magnitude > (UINT64_MAX - digit) / base)
            return false;
        magnitude = magnitude * base + digit;
    }
    const uint64_t mask = width_mask(type.width);
    if (type.kind == LITERAL_UNSIGNED) {
        *bits = magnitude;
        return scanner.next == scanner.end && !negative && magnitude <= mask;
    }
    /* Hexadecimal digits may spell the sign bit too. */
    const uint64_t largest = hexadecimal && !negative ? mask : mask / 2 + negative;
    *bits = (uint64_t)sign_extend(negative ? -magnitude : magnitude, type.width);
    return scanner.next == scanner.end && magnitude <= largest;
}

/* Adds the signed decimal number that ends the text to `exponent`. */
static bool add_exponent(Scanner scanner, int64_t *exponent) {
    const bool negative = skip_sign(&scanner);
    const char *const start = scanner.next;
    int64_t magnitude = 0;
    for (uint32_t digit = 0; take_digit(&scanner, 10, &digit);)
        magnitude = magnitude < EXPONENT_LIMIT ? magnitude * 10 + digit : EXPONENT_LIMIT;
    *exponent += negative ? -magnitude : magnitude;
    return scanner.next != start && scanner.next == scanner.end;
}

/* The bits of significand * 2^exponent, rounded toward zero. Overflow gives infinity, or UINT64_MAX in
 * the format that has none. */
static uint64_t encode_float(LiteralType type, uint64_t significand, int64_t exponent) {
    if (!significand)
        return 0;
    const FloatLayout layout = float_layout(type);
    const int zeros = 63 - (int)highest_one(significand);
    const int64_t biased = exponent + 63 - zeros + layout.bias;
    const uint64_t normalized = significand << zeros >> (63 - layout.fraction_bits);
    if (biased > 2 * layout.bias + 1)
        return type.kind == LITERAL_FLOAT8_E4M3 ? UINT64_MAX : infinity_bits(layout);
    if (biased < 1)
        return 1 - biased < 64 ? normalized >> (1 - biased) : 0;
    return ((uint64_t)(biased - 1) << layout.fraction_bits) + normalized;
}

static bool parse_hexadecimal_float(Scanner scanner, LiteralType type, uint64_t *bits) {
    uint64_t significand = 0;
    int64_t exponent = 0;
    bool has_digits = false;
    bool in_fraction = false;
    for (;;) {
        uint32_t digit = 0;
        if (take_digit(&scanner, 16, &digit)) {
            has_digits = true;
            exponent -= in_fraction ? 4 : 0;
            if (significand >> 60)
                exponent += 4;
            else
                significand = significand << 4 | digit;
        } else if (!in_fraction && skip(&scanner, '.')) {
            in_fraction = true;
        } else {
            break;
        }
    }
    if (!has_digits || !skip(&scanner, 'p') || !add_exponent(scanner, &exponent))
        return false;
    *bits = encode_float(type, significand, exponent);
    return *bits != UINT64_MAX;
}

/* Rewrites 1.25e3 as 125e1, which strtod reads alike in every locale. NULL if it is no number. */
static const char *without_decimal_point(Context *context, Scanner scanner) {
    char *const text = allocate(context, (size_t)(scanner.end - scanner.next) + EXPONENT_TEXT_SIZE);
    size_t size = 0;
    int64_t exponent = 0;
    uint32_t digit = 0;
    while (take_digit(&scanner, 10, &digit))
        text[size++] = (char)('0' + digit);
    if (skip(&scanner, '.')) {
        for (; take_digit(&scanner, 10, &digit); exponent--)
            text[size++] = (char)('0' + digit);
    }
    if (!size || (skip(&scanner, 'e') ? !add_exponent(scanner, &exponent) : scanner.next != scanner.end))
        return NULL;
    snprintf(text + size, EXPONENT_TEXT_SIZE, "e%" PRId64, exponent);
    return text;
}

static bool parse_decimal_float(Context *context, Scanner scanner, LiteralType type, uint64_t *bits) {
    const char *const text = without_decimal_point(context, scanner);
    if (!text)
        return false;
    const double value = type.width == 64 ? strtod(text, NULL) : strtof(text, NULL);
    if (isinf(value))
        return false;
    int exponent = 0;
    const uint64_t significand = (uint64_t)ldexp(frexp(value, &exponent), 53);
    *bits = encode_float(type, significand, exponent - 53);
    return type.kind == LITERAL_FLOAT8_E4M3 ? value <= LARGEST_E4M3
                                            : *bits < infinity_bits(float_layout(type));
}

bool parse_literal(Context *context, Span text, LiteralType type, uint64_t *bits) {
    Scanner scanner = {text.start, text.start + text.size};
    if (literal_is_integer(type))
        return parse_integer(scanner, type, bits);
    const uint64_t sign = (uint64_t)skip_sign(&scanner) << (type.width - 1);
    *bits = 0;
    const bool parsed = skip_hexadecimal_prefix(&scanner) ? parse_hexadecimal_float(scanner, type, bits)
                                                          : parse_decimal_float(context, scanner, type, bits);
    *bits |= sign;
    return parsed;
}

static void print_hexadecimal_float(Context *context, Text *text, FloatLayout layout, uint64_t magnitude) {
    int32_t exponent = magnitude ? (int32_t)(magnitude >> layout.fraction_bits) - layout.bias : 0;
    uint64_t fraction = magnitude << (64 - layout.fraction_bits);
    if (exponent == -layout.bias) {
        const int zeros = 63 - (int)highest_one(fraction);
        fraction = fraction << zeros << 1;
        exponent -= zeros;
    }
    text_print(context, text, "0x%d%s", magnitude != 0, fraction ? "." : "");
    for (; fraction; fraction <<= 4)
        text_append(context, text, &"0123456789abcdef"[fraction >> 60], 1);
    text_print(context, text, "p%+d", exponent);
}

static void print_decimal_float(Context *context, Text *text, uint32_t width, uint64_t magnitude) {
    char buffer[64];
    snprintf(buffer, sizeof buffer, "%.*g", width == 64 ? 17 : 9, float_from_bits(magnitude, width));
    /* Whatever else it holds is the locale's decimal point. */
    const size_t whole = strspn(buffer, "0123456789e+-");
    text_append(context, text, buffer, whole);
    if (buffer[whole])
        text_print(context, text, ".%s", buffer + whole + strcspn(buffer + whole, "0123456789"));
}

static void print_float(Context *context, Text *text, LiteralType type, uint64_t bits) {
    const FloatLayout layout = float_layout(type);
    const uint64_t magnitude = bits & width_mask(type.width - 1);
    if (magnitude != bits)
        text_append(context, text, "-", 1);
    const bool is_normal = magnitude >> layout.fraction_bits && magnitude < infinity_bits(layout);
    if (type.width >= 32 && (is_normal || !magnitude))
        print_decimal_float(context, text, type.width, magnitude);
    else
        print_hexadecimal_float(context, text, layout, magnitude);
}

bool print_literal(Context *context, Text *text, LiteralType type, const uint32_t *words) {
    const uint64_t bits = words[0] | (type.width > 32 ? (uint64_t)words[1] << 32 : 0);
    if (type.kind == LITERAL_SIGNED) {
        const int64_t value = sign_extend(bits, type.width);
        if (value != sign_extend(bits, 32 * literal_word_count(type)))
            return false;
        text_print(context, text, "%" PRId64, value);
    } else if (bits > width_mask(type.width)) {
        return false;
    } else if (type.kind == LITERAL_UNSIGNED) {
        text_print(context, text, "%" PRIu64, bits);
    } else {
        print_float(context, text, type, bits);
    }
    return true;
}

const char *unpack_string(Context *context, const uint32_t *words, uint32_t count) {
    char *const string = NEW_ARRAY(context, char, (size_t)count * 4 + 1);
    for (uint32_t i = 0; i < count * 4; i++)
        string[i] = string_byte(words, i);
    return string;
}
