import {
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLField,
  type GraphQLNamedType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isInterfaceType,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  SchemaMetaFieldDef,
  type SelectionSetNode,
  TypeMetaFieldDef,
  valueFromASTUntyped,
} from 'graphql';
import { validatePageSize } from '../../common/page.ts';
import { enforceQueryLimit } from './query-limits.ts';

/** The estimated length of a list that is not paginated. */
const ASSUMED_LIST_LENGTH = 5;

/** Fields whose value can be as large as a file. */
export const TEXT_FIELDS = ['body', 'content', 'text', 'base64', 'patch', 'prompt', 'index'];
export const TEXT_FIELD_WEIGHT = 40;

/** Any other field costs 1. */
export const FIELD_WEIGHTS = new Map([
  ...TEXT_FIELDS.map((name) => [name, TEXT_FIELD_WEIGHT] as const),
  ['diff', 200],
  ['similar', 1_000],
  ['searchSkills', 1_000],
  ['matchSkills', 1_000],
  ['duplicates', 1_000],
  ['previewRun', 1_000],
  // One call returns up to 32 MiB.
  ['skillFolderFiles', 100_000],
]);

export type SchemaField = GraphQLField<unknown, unknown>;

export interface CostContext {
  schema: GraphQLSchema;
  fragments: Record<string, FragmentDefinitionNode | undefined>;
  /** Undefined during validation, when only the query text is known. */
  variableValues?: { coerced: Record<string, unknown> };
}

/** Traverses selections with fragments expanded, and throws as soon as a limit is exceeded. */
export class CostEstimator {
  readonly #context: CostContext;
  readonly #assumedListLength: number;
  #fieldCount = 0;
  #aliasCount = 0;
  readonly #activeFragments = new Set<string>();

  /** With `assumedListLength` 0, lists are excluded, to be charged by their actual length. */
  constructor(context: CostContext, assumedListLength = ASSUMED_LIST_LENGTH) {
    this.#context = context;
    this.#assumedListLength = assumedListLength;
  }

  /** Returns the weighted number of values that the response is expected to contain. */
  estimateOperation({ operation, selectionSet }: OperationDefinitionNode): number {
    return this.estimateSelections(selectionSet, this.#context.schema.getRootType(operation), 1);
  }

  /** `pageSize` is the `first` of the parent field, which bounds the list in a connection. */
  estimateSelections(
    selections: SelectionSetNode | undefined,
    type: GraphQLNamedType | null | undefined,
    depth: number,
    pageSize?: number,
  ): number {
    let cost = 0;
    for (const selection of selections?.selections ?? []) {
      enforceQueryLimit('field', ++this.#fieldCount);
      if (selection.kind === Kind.FIELD) {
        cost += this.#estimateField(selection, type, depth, pageSize);
        continue;
      }
      const name = selection.kind === Kind.FRAGMENT_SPREAD ? selection.name.value : undefined;
      const fragment =
        selection.kind === Kind.FRAGMENT_SPREAD ? this.#context.fragments[name ?? ''] : selection;
      // The standard rules report unknown fragments and cycles.
      if (!fragment || (name && this.#activeFragments.has(name))) continue;
      const { typeCondition, selectionSet } = fragment;
      const fragmentType = typeCondition
        ? this.#context.schema.getType(typeCondition.name.value)
        : type;
      if (name) this.#activeFragments.add(name);
      cost += this.estimateSelections(selectionSet, fragmentType, depth, pageSize);
      if (name) this.#activeFragments.delete(name);
    }
    return cost;
  }

  #estimateField(
    node: FieldNode,
    parentType: GraphQLNamedType | null | undefined,
    depth: number,
    parentPageSize?: number,
  ): number {
    const name = node.name.value;
    enforceQueryLimit('depth', depth);
    if (node.alias) enforceQueryLimit('alias', ++this.#aliasCount);
    const field = findFieldDefinition(parentType, name);
    const type = field ? getNamedType(field.type) : undefined;
    // Introspection unwraps a type through a long chain of `ofType`, which never branches.
    const childDepth = name === 'ofType' ? depth : depth + 1;
    const pageSize = field && this.#getPageSize(node, field);
    const weight = FIELD_WEIGHTS.get(name) ?? 1;
    if (!field || !isListField(field)) {
      return weight + this.estimateSelections(node.selectionSet, type, childDepth, pageSize);
    }
    const length =
      this.#assumedListLength && (pageSize ?? parentPageSize ?? this.#assumedListLength);
    return weight + length * (1 + this.estimateSelections(node.selectionSet, type, childDepth));
  }

  #getPageSize(node: FieldNode, field: SchemaField): number | undefined {
    const definition = field.args.find(({ name }) => name === 'first');
    if (!definition) return undefined;
    const { variableValues } = this.#context;
    const valueNode = node.arguments?.find(({ name }) => name.value === 'first')?.value;
    if (valueNode?.kind === Kind.VARIABLE && !variableValues) return 1;
    const defaultLiteral = definition.default?.literal;
    const size =
      (valueNode && valueFromASTUntyped(valueNode, variableValues?.coerced)) ??
      (defaultLiteral && valueFromASTUntyped(defaultLiteral));
    return typeof size === 'number' ? validatePageSize(size) : undefined;
  }
}

export function isListField(field: SchemaField): boolean {
  return isListType(getNullableType(field.type));
}

function findFieldDefinition(
  parentType: GraphQLNamedType | null | undefined,
  name: string,
): SchemaField | undefined {
  if (name === '__schema') return SchemaMetaFieldDef;
  if (name === '__type') return TypeMetaFieldDef;
  return isObjectType(parentType) || isInterfaceType(parentType)
    ? parentType.getFields()[name]
    : undefined;
}
