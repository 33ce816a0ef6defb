import { useGraphqlQuery } from '../api/queries.ts';
import { FilterMenu } from '../controls/menu.tsx';
import { QueryResult } from '../controls/status.tsx';
import { useSearchParams } from '../shell/urls.ts';
import { formatCount, formatNumber } from '../text/format.ts';

const USAGE_QUERY = /* GraphQL */ `
  query ($skill: String, $agent: String, $workspace: String, $days: Int!) {
    usageOverTime(skill: $skill, agent: $agent, workspace: $workspace, days: $days) { day loads }
  }
`;

const PERIOD_LABELS = { '': '30 days', 7: '7 days', 90: '90 days', 365: 'A year' };
const DAY_FORMAT = new Intl.DateTimeFormat('en', {
  month: 'short',
  day: 'numeric',
  timeZone: 'UTC',
});

/** A bar chart of loads per day, optionally filtered by `scope.skill` or `scope.agent`. */
export function UsageChart(scope: { skill?: string; agent?: string; workspace?: string }) {
  const [{ days = '' }, updateParams] = useSearchParams();
  const query = useGraphqlQuery(
    USAGE_QUERY,
    { ...scope, days: Number(days) || 30 },
    { keepPrevious: true },
  );
  return (
    <section className="card padded stack" aria-label="Usage over time">
      <QueryResult query={query}>
        {({ usageOverTime }) => {
          const points = usageOverTime.map(({ day, loads }) => ({
            day: DAY_FORMAT.format(new Date(day)),
            key: day,
            loads,
          }));
          const totalLoads = points.reduce((sum, { loads }) => sum + loads, 0);
          const maxLoads = Math.max(0, ...points.map(({ loads }) => loads));
          const axisMax = Math.max(2, maxLoads + (maxLoads % 2));
          return (
            <>
              <div className="row">
                <h2 className="grow">
                  {formatCount(totalLoads, 'skill use')}{' '}
                  <span className="muted">in {points.length} days</span>
                </h2>
                <FilterMenu
                  label="Period"
                  value={days}
                  options={PERIOD_LABELS}
                  onValueChange={(value) => updateParams({ days: value })}
                />
              </div>
              <div
                className="chart muted"
                role="img"
                aria-label={`Uses per day: at most ${maxLoads}, and ${totalLoads} in all`}
              >
                <div className="scale">
                  <span>{formatNumber(axisMax)}</span>
                  <span>{formatNumber(axisMax / 2)}</span>
                  <span>0</span>
                </div>
                <div className="bars">
                  {points.map(({ key, day, loads }) => (
                    <span key={key} title={`${day}: ${formatCount(loads, 'use')}`}>
                      <span style={{ height: `${(loads / axisMax) * 100}%` }} />
                    </span>
                  ))}
                </div>
                <div className="days">
                  <span>{points[0]?.day}</span>
                  <span>{points[Math.floor(points.length / 2)]?.day}</span>
                  <span>{points.at(-1)?.day}</span>
                </div>
              </div>
            </>
          );
        }}
      </QueryResult>
    </section>
  );
}
