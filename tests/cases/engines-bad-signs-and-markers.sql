-- An insert is refused for a sign other than 1 and -1, or a delete marker other than 0 and 1.
CREATE TABLE signed (k UInt8, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY k;
INSERT INTO signed VALUES (1, 0); -- { serverError INCORRECT_DATA }
CREATE TABLE marked (k UInt8, ver UInt8, gone UInt8) ENGINE = ReplacingMergeTree(ver, gone) ORDER BY k;
INSERT INTO marked VALUES (1, 1, 2); -- { serverError INCORRECT_DATA }
SELECT 'VersionedCollapsing takes any sign, and cancels any two that differ';
CREATE TABLE versioned (k UInt8, sign Int8, ver UInt8) ENGINE = VersionedCollapsingMergeTree(sign, ver) ORDER BY k;
INSERT INTO versioned VALUES (1, 5, 1), (1, 1, 1), (2, 0, 1);
SELECT * FROM versioned;
