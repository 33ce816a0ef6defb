import { ShieldQuestion } from 'lucide-react';
import { useGraphqlQuery } from '../api/queries.ts';
import { SelectField, TextField } from '../controls/field.tsx';
import { useDebouncedValue } from '../controls/hooks.ts';
import { List } from '../controls/page.tsx';
import { Badge, EmptyState, ErrorNotice, Notice } from '../controls/status.tsx';
import { useSearchParams } from '../shell/urls.ts';
import { formatEnumValue } from '../text/format.ts';
import { PrincipalField, parsePrincipalValue } from './principal-field.tsx';

const EXPLAIN_ACCESS_QUERY = /* GraphQL */ `
  query ($path: String!, $user: String, $agent: String, $operation: Operation!) {
    explainAccess(path: $path, user: $user, agent: $agent, operation: $operation) {
      allowed summary hiddenFields
      checks { holder role permission applies reason }
    }
  }
`;

const OPERATIONS = ['READ', 'CREATE', 'UPDATE', 'DELETE', 'APPROVE'] as const;

export function AccessExplanation() {
  const [{ who: principal = '', path: pathInput = '', may: operationParam }, updateParams] =
    useSearchParams();
  const operation = OPERATIONS.find((name) => name === operationParam) ?? 'READ';
  const path = useDebouncedValue(pathInput.trim(), 200);
  const enabled = principal !== '' && path !== '';
  const { data, error } = useGraphqlQuery(
    EXPLAIN_ACCESS_QUERY,
    { path, operation, ...parsePrincipalValue(principal) },
    { enabled },
  );
  const explanation = data?.explainAccess;
  return (
    <>
      <div className="field-pair">
        <PrincipalField
          label="Who"
          value={principal}
          onValueChange={(value) => updateParams({ who: value })}
        />
        <SelectField
          label="Operation"
          value={operation}
          onValueChange={(value) => updateParams({ may: value })}
        >
          {OPERATIONS.map((name) => (
            <option key={name} value={name}>
              {formatEnumValue(name)}
            </option>
          ))}
        </SelectField>
        <TextField
          label="Path"
          placeholder="/skills/refund-reply"
          value={pathInput}
          onValueChange={(value) => updateParams({ path: value })}
        />
      </div>
      <ErrorNotice error={error} />
      {!enabled && (
        <EmptyState icon={ShieldQuestion} title="Explain an access decision">
          Choose a user or an agent and type a path, to see the decision and each permission behind
          it.
        </EmptyState>
      )}
      {explanation && (
        <output className="stack">
          <Notice tone={explanation.allowed ? 'success' : 'warning'}>
            <b>{explanation.allowed ? 'Allowed' : 'Denied'}:</b> {explanation.summary}
            {explanation.hiddenFields.length > 0 &&
              `\nHidden fields: ${explanation.hiddenFields.join(', ')}`}
          </Notice>
          <List>
            {explanation.checks.map(({ holder, role, permission, applies, reason }) => (
              <li key={JSON.stringify([holder, role, permission])} className="multiline">
                <div className="grow">
                  <span className="strong">{role}:</span> {reason}
                  <div className="mono muted">{JSON.stringify(permission)}</div>
                </div>
                <Badge tone={applies ? 'success' : 'neutral'}>
                  {applies ? 'Applies' : 'Does not apply'}
                </Badge>
              </li>
            ))}
          </List>
        </output>
      )}
    </>
  );
}
