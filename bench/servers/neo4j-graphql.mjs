// @neo4j/graphql on Apollo Server. A JWT names an agent, which may read the enabled skills granted
// to it; the subject "editor" may change any. Arguments: PORT JWT_KEY.
import { ApolloServer } from '@apollo/server';
import { startStandaloneServer } from '@apollo/server/standalone';
import { Neo4jGraphQL } from '@neo4j/graphql';
import neo4j from 'neo4j-driver';

const [port, key] = process.argv.slice(2);
const { NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD, NEO4J_DATABASE = 'neo4j' } = process.env;

const typeDefs = `
  type PeerSkill @node @authorization(filter: [
    { operations: [READ], where: { node: {
      enabled: { eq: true }, agents: { some: { id: { eq: "$jwt.sub" } } }
    } } }
    { operations: [UPDATE], where: { jwt: { sub: { eq: "editor" } } } }
  ]) {
    id: String!
    name: String!
    description: String!
    body: String!
    enabled: Boolean!
    agents: [PeerAgent!]! @relationship(type: "PEER_GRANTED", direction: IN)
  }

  type PeerAgent @node {
    id: String!
    skills: [PeerSkill!]! @relationship(type: "PEER_GRANTED", direction: OUT)
  }
`;

const driver = neo4j.driver(NEO4J_URI, neo4j.auth.basic(NEO4J_USERNAME, NEO4J_PASSWORD));
const library = new Neo4jGraphQL({ typeDefs, driver, features: { authorization: { key } } });
const server = new ApolloServer({ schema: await library.getSchema(), csrfPrevention: false });
await startStandaloneServer(server, {
  listen: { port: Number(port), host: '127.0.0.1' },
  context: async ({ req }) => ({
    token: req.headers.authorization,
    sessionConfig: { database: NEO4J_DATABASE },
  }),
});
