import {
  type GraphQLArgument,
  type GraphQLInputField,
  type GraphQLInputType,
  getNullableType,
  isInputObjectType,
  isListType,
} from 'graphql';
import {
  formatLimitError,
  MAX_LENGTH,
  MAX_LIST_ITEMS,
  measureJson,
  validateTextLength,
} from '../../common/argument-limits.ts';

/** Maximum lengths by schema coordinate. Every other string has `MAX_LENGTH.default`. */
export const TEXT_LIMITS = new Map<string, number>([
  ['Query.searchSkills(query:)', MAX_LENGTH.query],
  ['Query.matchSkills(message:)', MAX_LENGTH.query],
  ['StartRunInput.message', MAX_LENGTH.message],
  ['Mutation.continueRun(message:)', MAX_LENGTH.message],
  ['Mutation.reportViolation(reason:)', MAX_LENGTH.message],
  ['RoleInput.description', MAX_LENGTH.message],
  ['Query.checkSkill(content:)', MAX_LENGTH.file],
  ['Mutation.approveProposal(content:)', MAX_LENGTH.file],
  ['Mutation.callTool(arguments:)', MAX_LENGTH.file],
  ['NodeInput.content', MAX_LENGTH.file],
  ['NodeInput.body', MAX_LENGTH.file],
  ['NodeInput.properties', MAX_LENGTH.file],
  ['AttachedFileInput.text', MAX_LENGTH.file],
  ['AttachedFileInput.base64', MAX_LENGTH.file],
  ['ProposeChangeInput.content', MAX_LENGTH.file],
  ['ProposeChangeInput.oldString', MAX_LENGTH.file],
  ['ProposeChangeInput.newString', MAX_LENGTH.file],
  ['ProposedFileInput.text', MAX_LENGTH.file],
  ['SourceTextInput.text', MAX_LENGTH.file],
]);

/** At this rate the largest request body, used once, is within the cost limit. */
const FILE_CHARACTERS_PER_UNIT = 16;
/** A query or a message is tokenized and stemmed, which takes longer than storing a file. */
const TEXT_CHARACTERS_PER_UNIT = 4;

export interface ArgumentMeasurement {
  /** The cost of the values visited before the first error. */
  cost: number;
  error?: string;
}

/** Checks the arguments of one call of the field at `coordinate`, and computes their cost. */
export function measureArguments(
  coordinate: string,
  definitions: readonly GraphQLArgument[],
  values: object,
): ArgumentMeasurement {
  let cost = 0;

  function visitMembers(
    members: readonly (GraphQLArgument | GraphQLInputField)[],
    object: object,
    pathPrefix: string,
    getCoordinate: (name: string) => string,
  ): string | undefined {
    for (const { name, type } of members) {
      const value: unknown = Reflect.get(object, name);
      if (value === undefined || value === null) continue;
      const maxLength = TEXT_LIMITS.get(getCoordinate(name)) ?? MAX_LENGTH.default;
      const error = visitValue(value, type, pathPrefix + name, maxLength);
      if (error) return error;
    }
    return undefined;
  }

  function visitValue(
    value: unknown,
    declaredType: GraphQLInputType,
    path: string,
    maxLength: number,
  ): string | undefined {
    const charactersPerUnit =
      maxLength === MAX_LENGTH.file ? FILE_CHARACTERS_PER_UNIT : TEXT_CHARACTERS_PER_UNIT;
    if (typeof value === 'string') {
      cost += Math.min(value.length, maxLength) / charactersPerUnit;
      return validateTextLength(path, value, maxLength);
    }
    if (typeof value !== 'object' || value === null) return undefined;
    const type = getNullableType(declaredType);
    if (isInputObjectType(type)) {
      const fields = Object.values(type.getFields());
      return visitMembers(fields, value, `${path}.`, (name) => `${type.name}.${name}`);
    }
    if (isListType(type) && Array.isArray(value)) {
      if (value.length > MAX_LIST_ITEMS) {
        return formatLimitError(path, MAX_LIST_ITEMS, 'items', value.length);
      }
      cost += value.length;
      for (const [index, item] of value.entries()) {
        const error = visitValue(item, type.ofType, `${path}[${index}]`, maxLength);
        if (error) return error;
      }
      return undefined;
    }
    const { characterCount, valueCount, error } = measureJson(path, value, () => maxLength);
    cost += valueCount + characterCount / charactersPerUnit;
    return error;
  }

  const error = visitMembers(definitions, values, '', (name) => `${coordinate}(${name}:)`);
  return { cost: Math.floor(cost), error };
}
