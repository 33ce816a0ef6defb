import { readFileSync } from 'node:fs';
import { makeExecutableSchema } from '@graphql-tools/schema';
import { addCostMetering } from '../limits/cost-metering.ts';
import { accessResolvers } from './resolvers/access.ts';
import { editResolvers } from './resolvers/edits.ts';
import { feedsResolvers } from './resolvers/feeds.ts';
import { grantsResolvers } from './resolvers/grants.ts';
import { libraryResolvers } from './resolvers/library.ts';
import { packagesResolvers } from './resolvers/packages.ts';
import { proposalsResolvers } from './resolvers/proposals.ts';
import { runsResolvers } from './resolvers/runs.ts';
import { searchResolvers } from './resolvers/search.ts';

export const schema = makeExecutableSchema({
  typeDefs: readFileSync(new URL('../../../schema.graphql', import.meta.url), 'utf8'),
  resolvers: [
    libraryResolvers,
    editResolvers,
    grantsResolvers,
    packagesResolvers,
    accessResolvers,
    searchResolvers,
    runsResolvers,
    feedsResolvers,
    proposalsResolvers,
  ],
  inheritResolversFromInterfaces: true,
});

addCostMetering(schema);
