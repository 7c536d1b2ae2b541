-- The minutes in which each source has events, by their own times. Each is a bit in its hour's mask, and masks add
-- up by OR, so that neither order nor duplicates change them.
CREATE TABLE heard (source VARCHAR, kind VARCHAR, hour BIGINT, minutes BIGINT);
