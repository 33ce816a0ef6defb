// An independent implementation of row-level security that shares no code with the server. Each
// condition maps its CEL text to an equivalent JavaScript predicate.

export const CONDITION_PREDICATES = {
  'node.owner == auth.user_id': (node, auth) => node.properties.owner === auth.id,
  'node.team in auth.groups': (node, auth) => auth.groups.includes(node.properties.team),
  "node.owner != 'u0'": ({ properties }) => 'owner' in properties && properties.owner !== 'u0',
  '!has(node.team)': ({ properties }) => !('team' in properties),
  "'r1' in auth.roles": (_, auth) => auth.roles.includes('r1'),
  "node.path.endsWith('a')": (node) => node.path.endsWith('a'),
  'node.name': () => false,
};

export function isGlobMatch(glob, path) {
  if (glob === '') return path === '';
  const splitIndexes = Array.from({ length: path.length + 1 }, (_, index) => index);
  if (glob === '/**' || glob.startsWith('/**/')) {
    const candidateIndexes = path.startsWith('/') ? splitIndexes : [0];
    return candidateIndexes.some((index) => isGlobMatch(glob.slice(3), path.slice(index)));
  }
  if (glob.startsWith('**'))
    return splitIndexes.some((index) => isGlobMatch(glob.slice(2), path.slice(index)));
  if (glob[0] === '*') {
    return splitIndexes.some(
      (index) =>
        !path.slice(0, index).includes('/') && isGlobMatch(glob.slice(1), path.slice(index)),
    );
  }
  const isCharacterMatch = glob[0] === '?' ? path !== '' && path[0] !== '/' : glob[0] === path[0];
  return isCharacterMatch && isGlobMatch(glob.slice(1), path.slice(1));
}

function expandRoles(scenario, { roles, groups = [] }) {
  const roleIds = [];
  const addRole = (id) => {
    if (roleIds.includes(id)) return;
    roleIds.push(id);
    for (const inherited of scenario.roles[id]?.inherits ?? []) addRole(inherited);
  };
  for (const id of [
    ...roles,
    ...groups.flatMap((groupId) => scenario.groups[groupId]?.roles ?? []),
  ])
    addRole(id);
  return roleIds;
}

/** Returns the `fields` on which `subject` may perform `operation`, or null if it is denied. */
export function computeAllowedFields(scenario, id, subject, operation, node, fields) {
  const roles = expandRoles(scenario, subject);
  const auth = { id, roles, groups: subject.groups ?? [] };
  const matchingPermissions = roles
    .flatMap((role) => scenario.roles[role]?.permissions ?? [])
    .filter((permission) => permission.operations.includes(operation))
    .filter((permission) => (permission.workspace ?? 'functions') === 'functions')
    .filter((permission) => (permission.node_types ?? ['raisin:Skill']).includes('raisin:Skill'))
    .filter((permission) => isGlobMatch(permission.path, node.path))
    .filter(
      (permission) =>
        !permission.condition || CONDITION_PREDICATES[permission.condition](node, auth),
    );
  if (matchingPermissions.length === 0) return null;
  return fields.filter((field) =>
    matchingPermissions.some(
      (permission) =>
        (permission.fields ?? fields).includes(field) && !permission.except_fields?.includes(field),
    ),
  );
}
