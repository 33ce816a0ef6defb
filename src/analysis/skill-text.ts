import { coerceList, coerceString, getProperty, type Properties } from '../formats/properties.ts';

export interface SkillMetadata {
  name: string;
  properties: Properties;
}

/** The searchable content of a stored skill or a draft. */
export interface SkillText extends SkillMetadata {
  body: string;
}

/** Returns the property `key` as text. The items of a list are joined with newlines. */
export function getFieldText({ properties }: SkillMetadata, key: string): string {
  return coerceList(getProperty(properties, key)).map(coerceString).join('\n');
}
