import { Activity, Bot, Braces, Inbox, KeyRound, Library } from 'lucide-react';

/** `pattern` matches the URL paths on which an item is marked as current. */
export const NAVIGATION_ITEMS = [
  { label: 'Library', href: '/', icon: Library, pattern: /^\/($|skill\/|edit\/|new$)/ },
  { label: 'Agents', href: '/agents', icon: Bot, pattern: /^\/agent/ },
  { label: 'Proposals', href: '/proposals', icon: Inbox, pattern: /^\/proposals/ },
  { label: 'Runs', href: '/runs', icon: Activity, pattern: /^\/runs/ },
  { label: 'Access', href: '/access', icon: KeyRound, pattern: /^\/access/ },
  { label: 'API', href: '/explorer', icon: Braces, pattern: /^\/explorer/ },
];
