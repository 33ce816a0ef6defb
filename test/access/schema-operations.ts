import {
  getNamedType,
  getNullableType,
  isCompositeType,
  isEnumType,
  isInputObjectType,
  isListType,
  isRequiredArgument,
  isUnionType,
} from 'graphql';

// Generates operations from the schema, so that a new field or argument is covered automatically.

const NESTED_ARGUMENTS = { path: '"SKILL.md"', from: '1', first: '3' };

/**
 * Selects every field of every type that is reachable from `root`. Only the first occurrence of a
 * type is expanded; later ones select its path and description, to stay within the query limits.
 */
function buildSelection(root) {
  const rootSelection = { type: root, parts: [] };
  const expandedTypes = new Set();
  const queue = [rootSelection];
  for (const { type, parts } of queue) {
    const fields = isUnionType(type) ? [] : Object.values(type.getFields());
    if (expandedTypes.has(type)) {
      parts.push(
        '__typename',
        ...['path', 'description'].filter((name) => fields.some((field) => field.name === name)),
      );
      continue;
    }
    expandedTypes.add(type);
    for (const field of fields) {
      const args = field.args
        .filter((arg) => isRequiredArgument(arg) || arg.name === 'first')
        .map(({ name }) => `${name}: ${NESTED_ARGUMENTS[name] ?? '"secret"'}`);
      const head = args.length > 0 ? `${field.name}(${args.join(', ')})` : field.name;
      const child = { head, type: getNamedType(field.type), parts: [] };
      parts.push(isCompositeType(child.type) ? child : head);
      if (isCompositeType(child.type)) queue.push(child);
    }
  }
  const formatSelection = ({ parts }) =>
    `{ ${parts.map((part) => (part.head ? `${part.head} ${formatSelection(part)}` : part)).join(' ')} }`;
  return formatSelection(rootSelection);
}

/** Returns the default values of the required `args`, and a variant for each probe of each one. */
function buildVariableSets(args, getValues) {
  let defaults = [{}];
  for (const arg of args.filter(isRequiredArgument)) {
    const values = listArgumentValues(arg, getValues).defaults;
    defaults = defaults.flatMap((variables) =>
      values.map((value) => ({ ...variables, [arg.name]: value })),
    );
  }
  const probes = args.flatMap((arg) =>
    listArgumentValues(arg, getValues).probes.flatMap((value) =>
      defaults.map((variables) => ({ ...variables, [arg.name]: value })),
    ),
  );
  return { defaults, probes };
}

function listArgumentValues({ name, type }, getValues) {
  const namedType = getNamedType(type);
  const wrapInList = (values) =>
    isListType(getNullableType(type)) ? values.map((value) => [value]) : values;
  const { defaults, probes = [] } = isInputObjectType(namedType)
    ? buildVariableSets(Object.values(namedType.getFields()), getValues)
    : isEnumType(namedType)
      ? { defaults: namedType.getValues().map((value) => value.name) }
      : getValues(name, namedType.name);
  return { defaults: wrapInList(defaults), probes: wrapInList(probes) };
}

/** Returns, for each root field, a query and the sets of variables to send it with. */
export function generateSchemaOperations(schema, operation, getValues) {
  return Object.values(schema.getRootType(operation).getFields()).map(({ name, args, type }) => {
    const variableDefinitions = args.map(
      (arg) => `$${arg.name}: ${isRequiredArgument(arg) ? arg.type : getNullableType(arg.type)}`,
    );
    const argumentList = args.map((arg) => `${arg.name}: $${arg.name}`);
    const parenthesize = (parts) => (parts.length > 0 ? `(${parts.join(', ')})` : '');
    const resultType = getNamedType(type);
    const selection = isCompositeType(resultType) ? buildSelection(resultType) : '';
    const { defaults, probes } = buildVariableSets(args, (arg, scalar) =>
      getValues(name, arg, scalar),
    );
    const paging = args.some((arg) => arg.name === 'first') ? { first: 5 } : {};
    const uniqueVariables = new Map(
      [...probes, ...defaults].map((variables) => [JSON.stringify(variables), variables]),
    );
    return {
      name,
      query: `${operation} ${parenthesize(variableDefinitions)} { ${name}${parenthesize(argumentList)} ${selection} }`,
      variables: [...uniqueVariables.values()].map((variables) => ({ ...variables, ...paging })),
    };
  });
}
