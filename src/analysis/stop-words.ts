/** English function words, which are neither indexed nor searched. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about above after again all also am an and any are aren as at be because been before being
  below both but by can could couldn d did didn do does doesn doing don during each either else for
  from further had has hasn have haven having he her here hers him his how i if in into is isn it
  its itself just let ll m may me might more most much must my myself no nor not now of on once only
  or other our ours own please re s same shall she should shouldn so some such t than that the their
  theirs them then there these they this those through to too until us ve very was wasn we were what
  when where whether which while who whom whose why will with won would wouldn you your yours
  yourself`.split(/\s+/),
);
