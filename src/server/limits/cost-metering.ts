import {
  defaultFieldResolver,
  type FieldNode,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  getNamedType,
  isCompositeType,
  isIntrospectionType,
  isObjectType,
} from 'graphql';
import { ApplicationError } from '../../common/errors.ts';
import { yieldToEventLoop } from '../../platform/cooperative-scheduler.ts';
import { measureArguments } from './argument-metering.ts';
import {
  CostEstimator,
  FIELD_WEIGHTS,
  isListField,
  type SchemaField,
  TEXT_FIELD_WEIGHT,
  TEXT_FIELDS,
} from './cost-estimator.ts';
import { enforceQueryLimit } from './query-limits.ts';

const CHARACTERS_PER_COST_UNIT = 256;
/** A call of a field is expensive when its weight and its arguments cost at least this. */
const MIN_EXPENSIVE_COST = 200;

interface ExecutionCost {
  chargedCost: number;
  estimatedCost?: number;
  hasStartedExpensiveCall: boolean;
}

/** Keyed by `info.variableValues`, which graphql-js creates once for each execution. */
const EXECUTION_COSTS = new WeakMap<object, ExecutionCost>();
const ITEM_COSTS = new WeakMap<FieldNode, number>();

/**
 * Wraps resolvers to enforce the costs that the query text does not determine: page sizes in
 * variables, and the actual lengths of arguments, lists and strings.
 */
export function addCostMetering(schema: GraphQLSchema): void {
  for (const type of Object.values(schema.getTypeMap())) {
    if (!isObjectType(type) || isIntrospectionType(type)) continue;
    for (const field of Object.values(type.getFields())) {
      const isExpensive = (FIELD_WEIGHTS.get(field.name) ?? 1) >= MIN_EXPENSIVE_COST;
      if (field.args.length > 0 || isExpensive) limitCalls(type.name, field);
      if (isListField(field) && isCompositeType(getNamedType(field.type))) {
        meterField(field, computeListCost);
      }
      if (TEXT_FIELDS.includes(field.name)) meterField(field, computeTextCost);
      if (field.args.some(({ name }) => name === 'first')) addCostEstimateCheck(field);
    }
  }
}

/**
 * Checks and charges the arguments on each call, so aliases and list items multiply their cost.
 * A request's expensive calls, after the first, each start in their own event loop iteration.
 */
function limitCalls(typeName: string, field: SchemaField): void {
  const resolve = field.resolve ?? defaultFieldResolver;
  const coordinate = `${typeName}.${field.name}`;
  const weight = FIELD_WEIGHTS.get(field.name) ?? 1;
  field.resolve = (source, args, context, info) => {
    enforceCostLimit(info);
    const { cost, error } = measureArguments(coordinate, field.args, args);
    chargeCost(info, cost);
    if (error) throw new ApplicationError('LIMIT_EXCEEDED', error);
    if (weight + cost < MIN_EXPENSIVE_COST) return resolve(source, args, context, info);
    const execution = getExecutionCost(info);
    if (!execution.hasStartedExpensiveCall) {
      execution.hasStartedExpensiveCall = true;
      return resolve(source, args, context, info);
    }
    return yieldToEventLoop().then(() => {
      enforceCostLimit(info);
      return resolve(source, args, context, info);
    });
  };
}

function getExecutionCost({ variableValues }: GraphQLResolveInfo): ExecutionCost {
  return EXECUTION_COSTS.getOrInsertComputed(variableValues, () => ({
    chargedCost: 0,
    hasStartedExpensiveCall: false,
  }));
}

/** Adds `cost` to the execution, and throws if the total exceeds the limit. */
function chargeCost(info: GraphQLResolveInfo, cost: number): void {
  getExecutionCost(info).chargedCost += cost;
  enforceCostLimit(info);
}

/** Called before a resolver, so that an execution that exceeded the limit starts no more work. */
function enforceCostLimit({ variableValues }: GraphQLResolveInfo): void {
  enforceQueryLimit('cost', EXECUTION_COSTS.get(variableValues)?.chargedCost ?? 0);
}

function addCostEstimateCheck(field: SchemaField): void {
  const resolve = field.resolve ?? defaultFieldResolver;
  field.resolve = (source, args, context, info) => {
    const execution = getExecutionCost(info);
    execution.estimatedCost ??= new CostEstimator(info).estimateOperation(info.operation);
    enforceQueryLimit('cost', execution.estimatedCost);
    return resolve(source, args, context, info);
  };
}

function meterField(
  field: SchemaField,
  computeCost: (value: unknown, info: GraphQLResolveInfo) => number,
): void {
  const resolve = field.resolve ?? defaultFieldResolver;
  const chargeValue = (value: unknown, info: GraphQLResolveInfo): unknown => {
    const cost = computeCost(value, info);
    if (cost > 0) chargeCost(info, cost);
    return value;
  };
  field.resolve = (source, args, context, info) => {
    enforceCostLimit(info);
    const value = resolve(source, args, context, info);
    return value instanceof Promise
      ? value.then((resolved) => chargeValue(resolved, info))
      : chargeValue(value, info);
  };
}

/** Returns the cost of `text` in excess of the weight that its field was already charged. */
function computeTextCost(text: unknown): number {
  return typeof text === 'string' ? text.length / CHARACTERS_PER_COST_UNIT - TEXT_FIELD_WEIGHT : 0;
}

function computeListCost(list: unknown, info: GraphQLResolveInfo): number {
  if (!Array.isArray(list) || list.length === 0) return 0;
  return list.length * info.fieldNodes.reduce((sum, node) => sum + getItemCost(node, info), 1);
}

/** Excludes nested lists, each of which is charged when it is resolved. */
function getItemCost(node: FieldNode, info: GraphQLResolveInfo): number {
  return ITEM_COSTS.getOrInsertComputed(node, () =>
    new CostEstimator(info, 0).estimateSelections(
      node.selectionSet,
      getNamedType(info.returnType),
      1,
    ),
  );
}
