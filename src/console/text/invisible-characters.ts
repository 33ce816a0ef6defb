/** Matches a character that has no glyph, except tab, newline and the emoji selector U+FE0F. */
export const INVISIBLE_CHARACTER_PATTERN =
  /(?![\t\n]|\ufe0f)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/u;
