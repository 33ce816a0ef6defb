import {
  type GraphQLArgument,
  type GraphQLNamedType,
  type GraphQLSchema,
  type GraphQLType,
  getNamedType,
  isEnumType,
} from 'graphql';
import { Link } from 'wouter';
import { List, Tabs } from '../controls/page.tsx';

interface TypeMember {
  name: string;
  description?: string | null;
  type?: GraphQLType;
  args?: readonly GraphQLArgument[];
}

const buildTypeUrl = (name: string) => `/explorer?type=${name}`;

function listMembers(type: GraphQLNamedType): readonly TypeMember[] {
  if (isEnumType(type)) return type.getValues();
  return 'getFields' in type ? Object.values(type.getFields()) : [];
}

/**
 * Renders the documentation of the schema type `name`, with links to the types that it references.
 */
export function TypeReference({ schema, name }: { schema: GraphQLSchema; name: string }) {
  const type = schema.getType(name);
  const tabs = [...new Set(['Query', 'Mutation', name])].map((label) => ({
    label,
    href: buildTypeUrl(label),
    isCurrent: label === name,
  }));
  return (
    <>
      <Tabs label="Types" tabs={tabs} />
      <p className="muted">{type ? type.description : 'The schema has no such type.'}</p>
      <List>
        {(type ? listMembers(type) : []).map((member) => (
          <li key={member.name} className="member">
            <div className="grow">
              <Signature {...member} />
              {member.args?.map((argument) => (
                <div key={argument.name} className="argument">
                  <Signature {...argument} />
                </div>
              ))}
            </div>
          </li>
        ))}
      </List>
    </>
  );
}

function Signature({ name, type, description }: TypeMember) {
  return (
    <>
      <p className="mono">
        <b>{name}</b>
        {type && ': '}
        {type && (
          <Link href={buildTypeUrl(getNamedType(type).name)} className="link">
            {String(type)}
          </Link>
        )}
      </p>
      <p className="muted">{description}</p>
    </>
  );
}
