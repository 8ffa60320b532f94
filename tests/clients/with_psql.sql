-- Browses and queries with psql.
\dt
\dt public.every*
\d every_type
\d payroll
\dn pub*
\l samovar
\dv
\di
\df
\dp
SELECT * FROM every_type ORDER BY id;
