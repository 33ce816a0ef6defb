CREATE FULLTEXT INDEX $index IF NOT EXISTS
FOR (skill:LABEL) ON EACH [FIELDS]
OPTIONS {indexConfig: {`fulltext.analyzer`: $analyzer}}
