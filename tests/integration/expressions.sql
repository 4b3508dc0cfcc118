-- Each line is an expression over the table `t` of test_spark_meaning.py, or a query. Deltaic must
-- give Spark's values and types, or fail where Spark does. Lines are split at " ;; ".

-- Literals and quoting.
1 ;; -1 ;; 2147483648 ;; -2147483648 ;; 9223372036854775808 ;; 1L ;; 1S ;; 1Y ;; 1.50 ;; .5 ;; 0.001 ;; 1e3 ;; 1.5D ;; 1.5F ;; 1.5BD
"double" ;; 'it\'s' ;; 'a' 'b' ;; 'tab\there' ;; r'raw\n' ;; '\u00e9' ;; 'back\\slash' ;; X'00ff' ;; `s` ;; true ;; NULL
DATE '2024-02-29' ;; TIMESTAMP '2024-01-01 10:00:00+02:00' ;; TIMESTAMP_NTZ '2024-01-01 10:00:00.123456'

-- Arithmetic.
i + 1 ;; i - l ;; i * 2L ;; i / 2 ;; 7 / 2 ;; i div 2 ;; -7 div 2 ;; i % 3 ;; -7 % 3 ;; mod(i, 3) ;; pmod(i, 3) ;; pmod(-7, 3) ;; -i ;; +i
1 / 0 ;; 1.0 / 0 ;; 1D / 0 ;; 1 % 0 ;; 2147483647 + 1 ;; 127Y + 1Y ;; 9223372036854775807L * 2 ;; try_divide(i, 0) ;; try_divide(i, 2)
f + 1 ;; f * f ;; f / f ;; x + f ;; x % 2 ;; i + NULL ;; NULL / 2 ;; '3' + 1 ;; '1.5' * 2D ;; 1Y + 1S ;; i & 3 ;; i | 8 ;; i ^ 1 ;; ~i
d + 1 ;; d + i ;; d - 0.005 ;; d * d ;; d * l ;; d / 3 ;; d / d ;; 1 / d ;; d % 2 ;; d + x ;; d * f ;; -d ;; d div 2 ;; 1.0 / 3 ;; 2.5 * 1.25
CAST(d AS DECIMAL(38,10)) * CAST(d AS DECIMAL(38,10)) ;; CAST(d AS DECIMAL(38,10)) / 7 ;; CAST(d AS DECIMAL(38,18)) + CAST(1 AS DECIMAL(38,0))
abs(i) ;; abs(d) ;; abs(x) ;; abs(f) ;; sign(i) ;; sqrt(i) ;; exp(0) ;; ln(x) ;; log(x) ;; log(2, 8) ;; log10(100) ;; log2(8) ;; pow(2, 10) ;; cbrt(8) ;; pi() ;; e()
round(x) ;; round(2.5) ;; round(-2.5) ;; round(d, 1) ;; round(d, 5) ;; round(d, -1) ;; round(i, -1) ;; round(i, 2) ;; round(f, 1) ;; round(2.675D, 2) ;; round(1.005D, 2) ;; round(0.5D) ;; round(1234.5D, -2)
floor(x) ;; ceil(x) ;; floor(d) ;; ceil(d) ;; floor(i) ;; sin(0) ;; cos(0) ;; asin(2) ;; acos(1) ;; atan2(1, 1) ;; degrees(pi()) ;; isnan(x) ;; nanvl(x, 0D)

-- Comparison and logic.
i = 7 ;; i <=> NULL ;; i != l ;; i IN (7, NULL) ;; i NOT IN (7, NULL) ;; i BETWEEN -3 AND 0 ;; i = '7' ;; i = '7.5' ;; d = 12.35 ;; f = 0.1 ;; f = 0.1F ;; x > 1e300
s < 'b' ;; day = '2024-02-29' ;; day < ts ;; ts >= '2024-02-29' ;; b AND NULL ;; b OR NULL ;; NOT b ;; b IS NOT TRUE ;; i IS DISTINCT FROM 7 ;; 16777217 = CAST(16777216 AS FLOAT)
i = f ;; l = d ;; a = array(1, 2, 3) ;; array(1, NULL) = array(1, NULL) ;; struct(1, 2) < struct(1, 3)
s LIKE 'H%' ;; s LIKE '%\%%' ;; s NOT LIKE '_ello%' ;; s ILIKE 'h%' ;; s RLIKE 'l+o' ;; 'a_b' LIKE 'a#_b' ESCAPE '#' ;; s LIKE ANY ('H%', '%z') ;; s NOT LIKE ALL ('H%', '%z')

-- Choices and their types.
coalesce(i, l) ;; coalesce(i, d) ;; coalesce(i, f) ;; coalesce(d, x) ;; coalesce(NULL, s) ;; coalesce(i, '5') ;; coalesce(day, ts) ;; nvl(i, 0) ;; nvl2(i, 1, 2.5) ;; nullif(i, 7)
if(b, 1, 2L) ;; if(b, d, 1) ;; CASE WHEN i > 0 THEN 'up' WHEN i < 0 THEN 'down' END ;; CASE i WHEN 7 THEN 1.5 ELSE 100 END ;; CASE WHEN i = 7 THEN 1 ELSE 1 / (i - 7) END
greatest(i, l, NULL) ;; least(d, 1) ;; greatest(x, 0) ;; least(s, 'a') ;; isnull(s) ;; zeroifnull(i) ;; nullifzero(i)

-- Casts.
CAST(d AS INT) ;; CAST(-1.9 AS INT) ;; CAST(2.5D AS BIGINT) ;; CAST('12' AS INT) ;; CAST(' 12 ' AS INT) ;; CAST('1.5' AS INT) ;; CAST('x' AS INT) ;; CAST(300 AS TINYINT) ;; CAST(1e20 AS INT)
try_cast('x' AS INT) ;; try_cast(300 AS TINYINT) ;; try_cast('1.5' AS INT) ;; try_cast(s AS DATE) ;; try_cast(x AS INT) ;; i::string ;; CAST(b AS INT) ;; CAST(i AS BOOLEAN) ;; CAST('yes' AS BOOLEAN) ;; CAST(' true' AS BOOLEAN)
CAST(x AS STRING) ;; CAST(f AS STRING) ;; CAST(1e7 AS STRING) ;; CAST(1e-4 AS STRING) ;; CAST(d AS STRING) ;; CAST(0.05 AS STRING) ;; CAST(b AS STRING) ;; CAST(day AS STRING) ;; CAST(ts AS STRING)
CAST(1.005 AS DECIMAL(3,2)) ;; CAST(1.005D AS DECIMAL(3,2)) ;; CAST(100 AS DECIMAL(3,2)) ;; CAST('1e2' AS DECIMAL(5,1)) ;; CAST(d AS DOUBLE) ;; CAST(f AS DOUBLE) ;; CAST('inf' AS DOUBLE) ;; CAST('1_000' AS DOUBLE) ;; CAST(7 AS DECIMAL)
CAST('2024-1-5' AS DATE) ;; CAST('2024' AS DATE) ;; CAST('2024-02' AS DATE) ;; CAST('2024-02-30' AS DATE) ;; CAST('2024/02/03' AS DATE) ;; CAST('2024-02-03 23:00:00-05:00' AS DATE) ;; CAST(ts AS DATE) ;; CAST(day AS TIMESTAMP)
CAST('2024-02-03T04:05:06.789+01:00' AS TIMESTAMP) ;; CAST('2024-02-03 04:05' AS TIMESTAMP_NTZ) ;; CAST(ts AS BIGINT) ;; CAST(ts AS DOUBLE) ;; CAST(86400 AS TIMESTAMP) ;; CAST(ts AS TIMESTAMP_NTZ)
CAST(s AS BINARY) ;; CAST(X'6869' AS STRING) ;; CAST(a AS ARRAY<BIGINT>) ;; CAST(NULL AS DATE) ;; int('3') ;; double(i) ;; string(d) ;; bigint(2.7) ;; boolean(0) ;; date('2024-01-01')

-- Text.
length(s) ;; octet_length(s) ;; upper(s) ;; lower(s) ;; initcap('hello big WORLD') ;; reverse(s) ;; trim('  a ') ;; ltrim(' a ') ;; rtrim(' a ') ;; trim(BOTH 'x' FROM 'xax') ;; trim(LEADING 'x' FROM 'xax')
s || '!' ;; s || i ;; concat(s, NULL) ;; concat('a', 1, 2.50) ;; concat_ws('-', s, NULL, 'z') ;; concat_ws(',', array('a', 'b'), 'c') ;; repeat('ab', 2) ;; space(2) ;; ascii('A') ;; chr(65)
substring(s, 2) ;; substring(s, 0, 2) ;; substring(s, -3, 2) ;; substring(s, -30, 2) ;; substring(s, 2, -1) ;; substring(s FROM 2 FOR 3) ;; left(s, 2) ;; right(s, 2) ;; substring_index('a.b.c', '.', 2) ;; substring_index('a.b.c', '.', -1)
lpad(s, 7, '*') ;; rpad('a', 3, 'xy') ;; lpad('abc', 2) ;; lpad(i, 4, '0') ;; replace(s, 'l', 'L') ;; translate(s, 'lo', '1') ;; instr(s, 'l') ;; locate('l', s) ;; position('l' IN s) ;; contains(s, 'ell') ;; startswith(s, 'H') ;; endswith(s, 'd')
split('a,b,,c', ',') ;; split('a1b22c', '[0-9]+') ;; split_part('a.b', '.', 2) ;; split_part('a.b', '.', -1) ;; regexp_extract(s, '(l+)(o)', 2) ;; regexp_extract(s, '(z)') ;; regexp_replace(s, '(l+)', '<$1>') ;; regexp_replace('a.b', '\\.', '') ;; regexp_extract_all('a1b22', '([0-9]+)')
md5(s) ;; sha1(s) ;; sha2(s, 256) ;; hex(255) ;; hex('ab') ;; unhex('6162') ;; base64('ab') ;; unbase64('YWI=') ;; length(i) ;; upper(i)
get_json_object('{"a": {"b": [1, "x"]}}', '$.a.b[1]') ;; get_json_object('{"a": 1}', '$.z') ;; get_json_object('junk', '$.a')

-- Dates and times.
year(day) ;; month(ts) ;; day(day) ;; dayofweek(day) ;; weekday(day) ;; dayofyear(day) ;; weekofyear(day) ;; quarter(day) ;; hour(ts) ;; minute(ts) ;; second(ts) ;; year('2020-05-06') ;; extract(YEAR FROM ts) ;; extract(SECOND FROM ts) ;; date_part('month', day)
day + 1 ;; day - 1 ;; date_add(day, 365) ;; date_sub(day, 1) ;; datediff(day, '2024-01-01') ;; add_months(day, 12) ;; last_day(day) ;; make_date(2024, 2, 29) ;; make_date(2023, 2, 29) ;; months_between('2024-03-31', '2024-01-15')
day + INTERVAL 1 MONTH ;; day + INTERVAL 1 DAY ;; day + INTERVAL 2 HOURS ;; ts + INTERVAL '1' DAY ;; ts - INTERVAL 90 MINUTES ;; ts + INTERVAL 1 YEAR 2 MONTHS ;; dateadd(DAY, 2, ts) ;; timestampadd(HOUR, 5, ts) ;; timestampdiff(DAY, TIMESTAMP '2024-01-01 23:59:59', ts)
date_trunc('month', ts) ;; date_trunc('WEEK', ts) ;; date_trunc('HOUR', ts) ;; date_trunc('MM', ts) ;; trunc(day, 'year') ;; trunc(day, 'MM') ;; to_date(ts) ;; to_date('2024-02-03') ;; to_timestamp('2024-02-03 04:05:06')
date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSS') ;; date_format(day, 'd/M/yy') ;; date_format(ts, 'EEEE, MMMM d') ;; date_format(ts, 'EEE MMM h a') ;; date_format(ts, "yyyy-MM-dd'T'HH'%'") ;; date_format(ts, 'D') ;; date_format(ts, 'yyyyMMdd') ;; date_format(ts, 'HH:mmXXX')
to_date('03/02/2024', 'dd/MM/yyyy') ;; to_date('31/02/2024', 'dd/MM/yyyy') ;; to_timestamp('2024-02-03 04:05 PM', 'yyyy-MM-dd hh:mm a') ;; try_to_timestamp('junk') ;; to_timestamp('20240203', 'yyyyMMdd')
unix_timestamp(ts) ;; unix_timestamp('2024-02-03', 'yyyy-MM-dd') ;; from_unixtime(86400) ;; from_unixtime(86400, 'yyyy/MM/dd') ;; unix_micros(ts) ;; unix_millis(ts) ;; unix_seconds(ts) ;; unix_date(day) ;; timestamp_seconds(5) ;; timestamp_millis(5) ;; timestamp_micros(5)
from_utc_timestamp(ts, 'Asia/Tokyo') ;; to_utc_timestamp(ts, 'America/New_York') ;; make_timestamp(2024, 2, 3, 4, 5, 6.5) ;; current_date() > DATE '2020-01-01'

-- Arrays, maps and structs.
a[0] ;; a[9] ;; a[-1] ;; element_at(a, 1) ;; element_at(a, -1) ;; element_at(a, 0) ;; try_element_at(a, 9) ;; get(a, 9) ;; get(a, 0) ;; size(a) ;; size(m) ;; array(1, 2.5) ;; array(i, l) ;; array_contains(a, 2) ;; array_contains(a, 9)
array_max(a) ;; sort_array(array(2, NULL, 1)) ;; sort_array(a, false) ;; array_sort(array(2, NULL, 1)) ;; array_distinct(array(2, 1, 2, NULL, NULL)) ;; array_join(array('a', NULL, 'b'), '-') ;; array_position(a, 2) ;; slice(a, 2, 1) ;; concat(a, a) ;; flatten(array(a, a)) ;; sequence(1, 3) ;; reverse(a)
transform(a, v -> v * 2) ;; filter(a, v -> v > 1) ;; exists(a, v -> v > 2) ;; forall(a, v -> v > 0) ;; m['k'] ;; m['none'] ;; map('a', 1, 'b', 2) ;; map_keys(m) ;; map_values(m) ;; map_contains_key(m, 'k')
p.name ;; p['name'] ;; struct(i, s) ;; struct(i AS n, 2) ;; named_struct('a', 1, 'b', s) ;; array(p)[0].name

-- Aggregates and windows.
count(*) ;; count(i) ;; count(DISTINCT b) ;; count(DISTINCT i, s) ;; count_if(b) ;; sum(i) ;; sum(d) ;; sum(f) ;; sum(DISTINCT l) ;; avg(i) ;; avg(d) ;; min(s) ;; max(x) ;; max(ts) ;; sum(i) FILTER (WHERE b) ;; min_by(s, i) ;; max_by(s, l)
round(stddev(i), 6) ;; round(var_pop(i), 6) ;; round(corr(i, l), 6) ;; median(i) ;; percentile(i, 0.25) ;; bool_and(b) ;; any(b) ;; sort_array(collect_list(i)) ;; sort_array(collect_set(b)) ;; approx_count_distinct(i) ;; bit_or(i) ;; sum(i) / count(*)
row_number() OVER (ORDER BY i) ;; rank() OVER (ORDER BY b DESC) ;; dense_rank() OVER (ORDER BY b NULLS LAST) ;; ntile(2) OVER (ORDER BY id) ;; lag(i) OVER (ORDER BY id) ;; lead(i, 1, 0) OVER (ORDER BY id) ;; percent_rank() OVER (ORDER BY id)
sum(i) OVER (ORDER BY id) ;; avg(d) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) ;; last(i) IGNORE NULLS OVER (ORDER BY id) ;; last(i, true) OVER (ORDER BY id) ;; first_value(s) OVER (PARTITION BY b ORDER BY id) ;; count(*) OVER ()

-- Queries.
SELECT i FROM t ORDER BY i
SELECT i FROM t ORDER BY i DESC LIMIT 2 OFFSET 1
SELECT b, count(*) FROM t GROUP BY ALL ORDER BY 1
SELECT b, s, sum(i), grouping(b) FROM t GROUP BY ROLLUP (b, s) ORDER BY 1, 2, 3, 4
SELECT i % 2 AS odd, sum(d) AS total FROM t GROUP BY i % 2 HAVING sum(d) > 0 ORDER BY total
SELECT i + 1 AS next, next * 2 FROM t ORDER BY id
SELECT sum(i), avg(d), count(i), max(s) FROM t WHERE false
SELECT i FROM t UNION SELECT l FROM t ORDER BY 1
SELECT i FROM t UNION ALL SELECT d FROM t ORDER BY 1
SELECT i FROM t EXCEPT SELECT 7 ORDER BY 1
SELECT 16777217 UNION ALL SELECT f FROM t ORDER BY 1 ;; SELECT d FROM t UNION ALL SELECT f FROM t ORDER BY 1 ;; SELECT l FROM t UNION SELECT d FROM t ORDER BY 1
SELECT 1 UNION ALL SELECT 1.25 UNION ALL SELECT 10L ORDER BY 1 ;; SELECT 1Y UNION ALL SELECT 2 ORDER BY 1 ;; SELECT CAST(0.5 AS DECIMAL(38,38)) UNION ALL SELECT l FROM t ORDER BY 1
SELECT '10' UNION SELECT i FROM t ORDER BY 1 ;; SELECT '1.5' UNION SELECT 1 ;; SELECT '1.5' UNION SELECT d FROM t ORDER BY 1 ;; SELECT b FROM t UNION SELECT 1 ;; SELECT 1 UNION SELECT 1, 2
SELECT day FROM t UNION SELECT '2020-1-2' ORDER BY 1 ;; SELECT day FROM t UNION SELECT ts FROM t ORDER BY 1 ;; SELECT NULL UNION ALL SELECT s FROM t ORDER BY 1
SELECT 16777217 EXCEPT SELECT 16777216F ;; SELECT '07' INTERSECT SELECT i FROM t ;; SELECT sum(n) / 2 FROM (SELECT '3' AS n UNION ALL SELECT i FROM t)
SELECT id, a FROM t UNION ALL SELECT 4, array('7') ORDER BY 1 ;; SELECT id, m FROM t UNION ALL SELECT 4, map('y', 0.5F) ORDER BY id ;; SELECT 1, named_struct('a', 1, 'b', 2) UNION ALL SELECT 2, named_struct('b', 3, 'a', 4) ORDER BY 1
SELECT named_struct('a', 1) UNION ALL SELECT named_struct('b', 3L) ;; SELECT t.i FROM t UNION SELECT 5 ORDER BY t.i ;; SELECT i FROM t UNION SELECT f FROM t ORDER BY -i
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1.5 FROM r WHERE n < 3) SELECT * FROM r ;; WITH RECURSIVE r(n) AS (SELECT 1L UNION ALL SELECT 5 FROM r WHERE n < 3) SELECT * FROM r ORDER BY 1
SELECT * FROM VALUES (1), (1.5F) ;; SELECT * FROM VALUES (0.1), (1.5F) ;; SELECT * FROM VALUES (1Y), (2) ;; SELECT * FROM VALUES (1L), (1.5), (NULL) ;; SELECT * FROM VALUES ('1.5'), (2) ;; SELECT * FROM VALUES (true), (2)
SELECT * FROM VALUES (array(1), DATE '2020-01-02'), (array(2.5), TIMESTAMP '2020-01-02 03:04:05') ;; SELECT * FROM VALUES (named_struct('a', 1)), (named_struct('b', 2)) ;; SELECT a FROM (VALUES (1), (2) AS v(a)) ORDER BY a
SELECT * FROM (SELECT i, id FROM t) JOIN (SELECT l, id FROM t) USING (id) ORDER BY id ;; SELECT * FROM (SELECT i, b, id FROM t) JOIN (SELECT id, l FROM t) USING (id) FULL JOIN (SELECT d, b FROM t) USING (b) ORDER BY id, d
SELECT x.id, y.id FROM t x LEFT JOIN t y ON x.i < y.i ORDER BY 1, 2
SELECT id FROM t x LEFT ANTI JOIN t y ON x.i < y.i ORDER BY 1
SELECT id FROM t WHERE i NOT IN (SELECT l FROM t) ORDER BY 1
SELECT id, (SELECT max(y.i) FROM t y WHERE y.id < t.id) FROM t ORDER BY 1
SELECT id FROM t WHERE EXISTS (SELECT 1 FROM t y WHERE y.i > t.i) ORDER BY 1
SELECT (SELECT i FROM t)
WITH big AS (SELECT * FROM t WHERE l > 0) SELECT count(*) FROM big
SELECT id, item FROM t LATERAL VIEW explode(a) items AS item ORDER BY 1, 2
SELECT id, explode(a) FROM t ORDER BY 1, 2
SELECT * EXCEPT (a, m, p) FROM t ORDER BY id
SELECT p.* FROM t ORDER BY id
SELECT * FROM VALUES (1, 'a'), (2.5, NULL) AS v(n, s) ORDER BY n
SELECT id FROM range(1, 10, 4)
SELECT DISTINCT b FROM t ORDER BY b DESC

-- Mixed types in comparisons, and inside nested values.
16777217 = 16777216F ;; i + 16777210 = f * 0 + 16777216F ;; 16777217 <=> 16777216F ;; 16777217 IN (16777216F) ;; 16777217 IN (SELECT 16777216F) ;; '6.6' IN (SELECT 7) ;; nullif(16777217, 16777216F) ;; CASE 16777217 WHEN 16777216F THEN 1 END ;; '6.6' = i ;; concat('6.', id) = i
(id, i) = (i, id) ;; (id, i) IN ((1, 7), (2, 0)) ;; a = array(1L, 2L, 3L) ;; concat(a, array(0.5F)) ;; map('a', 16777217, 'b', 1F) ;; if(b, p, named_struct('other', 'x'))
CAST(struct(id, i) AS STRUCT<i: INT, id: BIGINT>) ;; CAST(array('1.5') AS ARRAY<INT>) ;; CAST(array(d) AS ARRAY<INT>) ;; CAST(m AS MAP<STRING, STRING>) ;; CAST(array(struct(x)) AS ARRAY<STRUCT<y: STRING>>) ;; CAST(p AS STRUCT<a: STRING, b: STRING>)

-- CHAR. The table `padded` has 'a' in c CHAR(3), w CHAR(5), s STRING and a struct's field.
SELECT c = 'a', 'a    ' = c, c = w, c = s, c <=> 'a', c = lower('A'), c IN ('a', 'b'), c IN (w), c IN (w, 'a'), c BETWEEN 'a' AND 'a', CASE c WHEN 'a' THEN 1 END, p.c = 'a', exists(array('a '), c -> c = 'a') FROM padded
SELECT c = 'a ', k = 'a', z = 'a' FROM (SELECT s AS c, c AS k, upper(c) AS z FROM padded) ;; SELECT x.c = 'a ', y.c = 'a ' FROM padded x, (SELECT s AS c FROM padded) y
WITH v(one, two) AS (SELECT s, w FROM padded) SELECT one = 'a ', two = 'a' FROM v ;; SELECT c FROM padded GROUP BY c HAVING c = 'a' ;; SELECT s FROM padded x WHERE EXISTS (SELECT 1 FROM padded WHERE c = x.w)

-- Variants
to_json(parse_json('{"b": [1, 2.50, 1e3, -0.0, 123456789012345678901234], "a": {"é\\n": null}, "c": true}')) ;; to_json(parse_json(' "x" ')) ;; to_json(parse_json(CAST(i AS STRING)))
to_json(parse_json('{"a": 1, "a": 2}')) ;; to_json(parse_json('[1,')) ;; to_json(try_parse_json(s)) ;; to_json(parse_json(''))
variant_get(parse_json('{"a": [5, 6]}'), '$.a[1]', 'int') ;; variant_get(parse_json('{"a b": 1.9}'), '$["a b"]', 'bigint') ;; variant_get(parse_json('{"a": [5]}'), '$.a', 'string')
variant_get(parse_json('"12"'), '$', 'int') ;; variant_get(parse_json('"x"'), '$', 'int') ;; try_variant_get(parse_json('300'), '$', 'tinyint') ;; variant_get(parse_json('true'), '$', 'double')
variant_get(parse_json('2'), '$', 'boolean') ;; variant_get(parse_json('"2024-02-29"'), '$', 'date') ;; variant_get(parse_json('1.255'), '$', 'decimal(5,2)') ;; variant_get(parse_json('1.50'), '$', 'string')
variant_get(parse_json('{"a": null}'), '$.a', 'string') ;; variant_get(parse_json('[1]'), '$.a[3]', 'int') ;; variant_get(parse_json('1'), 'a', 'int') ;; try_variant_get(parse_json('[1]'), '$', 'int')
is_variant_null(variant_get(parse_json('{"a": null}'), '$.a')) ;; is_variant_null(try_parse_json(s)) ;; CAST(parse_json('"x"') AS STRING) ;; CAST(parse_json('-2.5e0') AS INT)
SELECT * FROM (SELECT i, b, id FROM t) NATURAL JOIN (SELECT id, l, b FROM t) ORDER BY id ;; SELECT * FROM (SELECT i, id FROM t) x FULL JOIN (SELECT l, id + 1 AS id FROM t) y USING (id) JOIN (SELECT id, s FROM t) z ON z.id = y.id ORDER BY 1
SELECT * FROM (SELECT s FROM t WHERE id = 1), (SELECT i, id FROM t) x LEFT SEMI JOIN (SELECT id FROM t) y USING (id) ORDER BY id
SELECT id FROM t WHERE (id, 16777217) IN (SELECT id, 16777216F FROM t) ;; SELECT id FROM t WHERE (i, s) IN (SELECT '07', s FROM t) ;; SELECT id FROM t WHERE (id, i) NOT IN (SELECT id, l FROM t) ORDER BY id
SELECT x.id, y.id, z.id FROM t x, t y RIGHT JOIN t z ON x.id = z.id + 1 AND y.id = 1 ORDER BY 3
