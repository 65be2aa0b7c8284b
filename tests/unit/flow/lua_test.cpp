#include <lua.hpp>
#include <rapidcheck.h>

#include <thread>

#include "flow/decimal.hpp"
#include "flows.hpp"

namespace rowcall::flow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

/// The JSON of what `body` returns for the sample row, or the reason for its failure.
std::string result_of(const std::string& body) {
  const std::string script = "local function f() " + body + "\nend return {v = f()}";
  const std::string line = outcome(script_of(script), sample()).at(0);
  const std::string start = R"(0: {"v":)";
  return line.starts_with(start) ? line.substr(start.size(), line.size() - start.size() - 1) : line;
}

void expect_values(const Cases& cases) {
  for (const auto& [lua, json] : cases) {
    const bool is_body = lua.find("return ") != std::string::npos;
    EXPECT_EQ(result_of(is_body ? lua : "return " + lua), json) << lua;
  }
}

TEST(Lua, NumbersAreExact) {
  expect_values({
      {"{row.amount == 19.99, row.amount == 19.990, row.amount ~= 20, 1500 == row.credit}",
       "[true,true,true,true]"},
      {"{row.amount > 19.98, row.amount >= 19.99, row.amount < 19, -row.amount <= -20}",
       "[true,true,false,false]"},
      {"{row.amount * 3, row.lines[1].price + row.lines[2].price, 0.1 + 0.2 == 0.3}",
       "[59.97,0.30,true]"},
      {"{row.Credit, row.Credit .. '', tostring(row.Credit), -row.Credit}",
       R"([1500.0000,"1500.0000","1500.0000",-1500.0000])"},
      {"{row.huge + 0.0000000001, row.huge * 2, row.huge == row.huge + 0.0000000001}",
       "[1234567890123456789012345678.0123456790,2469135780246913578024691356.0246913578,false]"},
      {"{row.id + 1, row.id * -2, -(-row.id - 1), row.id + 1 - 1 == row.id}",
       "[9223372036854775808,-18446744073709551614,9223372036854775808,true]"},
      {"{1999 / 100, 6 / 3, row.Credit / 8, 2 / 3, 1 / 3000, row.huge / 100}",
       "[19.99,2,187.5000,0.666666666666666666667,0.000333333333333333333333,"
       "12345678901234567890123456.780123456789]"},
      {"{-7 // 2, -7 % 2, 7.5 % 2, math.fmod(-7.5, 2), 1.1 ^ 2, 2 ^ -2, 4 ^ 0.5, -2 ^ 2}",
       "[-4,1,1.5,-1.5,1.21,0.25,2,-4]"},
      {"{math.floor(-row.amount), math.ceil(row.huge), math.abs(-row.Credit), math.modf(-1.25)}",
       "[-20,1234567890123456789012345679,1500.0000,-1,-0.25]"},
      {"{math.max(19, row.amount, 2.5), math.min(row.Credit, 1501), math.sqrt(6.25), "
       "math.tointeger(row.Credit)}",
       "[19.99,1500.0000,2.5,1500]"},
      {"{math.round(2.675, 2), math.round(-0.5), math.round(1250, -2), math.round(row.ratio, 3)}",
       "[2.68,-1,1300,0.100]"},
      {"('%.2f|%.2f|%+08.1f|%-6.0f|%d|%d|%5s|%x%%'):format(1.005, row.huge, row.amount, 2.5, "
       "row.Credit, row.id + 1, 1.50, 255)",
       R"("1.01|1234567890123456789012345678.01|+00020.0|3     |1500|9223372036854775808| 1.50|ff%")"},
      {"{tonumber(' 0.10 ') * 3, tonumber(row.huge .. '') == row.huge, '1.1' * 3, tonumber('x'), "
       "tonumber('ff', 16)}",
       "[0.30,true,3.3,null,255]"},
      {"{row.ratio, row.ratio == 0.1, row.ratio + 0.2, 1e3, .5, 0x10, math.huge}",
       R"([0.1,true,0.30000000000000004,1000,0.5,16,"Infinity"])"},
      {"{type(row.amount), math.type(row.amount), math.type(1), math.type(row.ratio)}",
       R"(["number","decimal","integer","float"])"},
      {"local t = {[1500] = 'a', [19.990] = 'b'} return {t[row.Credit], t[row.amount]}",
       R"(["a","b"])"},
      {"local t = {3, row.amount, 2.5} table.sort(t) return table.concat(t, ' ')",
       R"("2.5 3 19.99")"},
      {"local n = 0 for i = 1, row.Credit / 500 do n = n + i end return n", "6"},
      {"{row.at < '2024-03-31T00:30:00.5Z', row.at > '2024-03-31', row.at == "
       "'2024-03-31T00:30:00'}",
       "[true,true,false]"},
  });
}

TEST(Lua, AComputedFloatKeepsEveryDigitAsText) {
  for (const char* lua :
       {"x .. ''", "'' .. x", "'' .. '' .. row.ratio + 0.2 .. ''", "tostring(x)",
        "table.concat({x})", "table.concat({'', ''}, x)", "('%s'):format(x)", "string.upper(x)",
        "(('a'):gsub('a', x))", "(('a'):gsub('a', {a = x}))", "json.encode(x)"}) {
    EXPECT_EQ(result_of(fmt::format("local x = row.ratio + 0.2 return {}", lua)),
              R"("0.30000000000000004")")
        << lua;
  }
  expect_values({
      {"{1e5, 1e5 .. ' g', 123456789012345e0 .. '', 1e21 .. '', ('abc'):sub(2e0)}",
       R"([100000,"100000 g","123456789012345","1e+21","bc"])"},
      {"('%.17g|%.1f|%d|%f'):format(row.ratio + 0.2, 25e-2, 3e0, math.huge)",
       R"("0.30000000000000004|0.2|3|inf")"},
  });
}

TEST(Lua, ALongChainOfJoinsIsNotNestedAnyDeeper) {
  std::string chain = "1";
  for (int count = 1; count < 150; ++count) chain += " .. 1";
  EXPECT_EQ(result_of("return #(" + chain + ")"), "150");
}

TEST(Lua, NullsAndOrderSurvive) {
  expect_values({
      {"{row.country == nil, row.country == null, row.country or 'DE', not row.country, "
       "row.doc.a.x}",
       R"([true,true,"DE",true,null])"},
      {"{z = row.country, a = 1, m = null, ['k k'] = nil}",
       R"({"z":null,"a":1,"m":null,"k k":null})"},
      {"local t = {} t.z = 1 t.b = row.country t.a = 2 t.z = nil t['a'] = null return t",
       R"({"b":null,"a":null})"},
      {"local t = {row.country} t[#t + 1] = row.country table.insert(t, 1, 5) table.remove(t) "
       "return {#t, t}",
       "[2,[5,null]]"},
      {"local t = {1, 2, x = 3} for k in pairs(t) do t[k] = nil end return {next(t) == nil}",
       "[true]"},
      {"local t = {} for k, v in pairs(row.doc) do t[k] = v end return t",
       R"({"z":1.10,"a":null,"l":[],"o":{},"n":[1,null,3,null],"e":1.00000000000000000001e400})"},
      {"local n = 0 for i in ipairs(row.doc.n) do n = i end for _ in ipairs(row.country) do n = 0 "
       "end return {n, #row.doc.n, #row.doc.l, #row.doc.o}",
       "[4,4,0,0]"},
      {"row.lines[2].no = 5 return row.lines[2]", R"({"no":5,"price":0.20,"due":null})"},
      {"{row.doc.missing, get(row, 'missing'), get(row, 'AMOUNT'), row.event_id, row.lines[1].NO}",
       "[null,null,19.99,77,1]"},
      {"{row.blob, #row.blob, row.blob:byte(1), row.blob == '\\255\\1'}", R"(["/wE=",2,255,true])"},
      {R"({json.decode('{"a":[1.50]}').a[1], json.encode({b = row.Credit})})",
       R"([1.50,"{\"b\":1500.0000}"])"},
  });
}

TEST(Lua, RewritingKeepsTheLanguage) {
  expect_values({
      {"1 + 2 * 3 - -4 .. 2 ^ 3 ^ 0 == '112' and not (1 > 2) and 1 | 2 << 1 == 5", "true"},
      {"local a <const>, b = 1, 2 --[==[ a == ]] ]==] return {a--b\n, '==\\'', [[-- +]]}",
       R"([1,"=='","-- +"])"},
      {"local function n(...) return select('#', ...), #{...} end return {n(1, 2), n{1}, n'x', "
       "(n(1, 2, 3)); n()}",
       "[2,1,1,3,0,0]"},
      {"local t = {} function t.f(x) return x + 1 end function t:g() return self.f(1.5) end return "
       "t:g()",
       "2.5"},
      {"local n = 0 repeat local m = n + 1 n = m until m == 3 while n < 5 do n = n + 1 if n == 4 "
       "then goto on elseif n == 9 then break else n = n * 2 end ::on:: end return n",
       "10"},
      {"local x = 1.5 (function() x = x + 1 end)() return x", "2.5"},
      {"local t = {a = {}} t.a.b, t.c = 1, 2 t.a[1 + 1 .. ''] = nil or 3 return t",
       R"({"a":{"b":1,"2":3},"c":2})"},
      {"total = 1 type = type(total) function twice(x) return x * 2 end return {twice(total), "
       "type}",
       R"([2,"number"])"},
      {"return {pcall(error, 'x')}", R"([false,"x"])"},
  });
}

TEST(Lua, FaultsFailTheRowAndSayWhere) {
  const Cases cases{
      {"\n\nerror('boom')", "0! Step 1 (script, f.yaml:2): line 3: boom."},
      {"\nerror({})", "line 2: The script raised an error that is not text."},
      {"\nreturn 1 +\nrow.country", "row.country is NULL, but must be a number."},
      {"return row.amount > '5'",
       "row.amount is a number and '5' is text, which cannot be compared."},
      {"return row.amount .. row.country", "row.country is NULL, which '..' cannot join."},
      {"return 'a' .. row.lines .. 'b'", "row.lines is a table, which '..' cannot join."},
      {"return row.amount / 0", "divided by zero"},
      {"local x = 1.1 while true do x = x * x end", "more than 1000 digits"},
      {"local k = 'contry' return row[k]", "no field 'contry'. Did you mean 'country'?"},
      {"return row.lines[1].prise", "no field 'prise'. Did you mean 'price'?"},
      {"local text = row['full name'] return text.first", "Text has no fields"},
      {"local t = {} t.t = t return t", "holds itself"},
      {"local t = {('x'):rep(1000)} for i = 1, 40 do t = {t, t} end return t", "larger than 64 MB"},
      {"return {1, a = 2}", "only names as keys"},
      {"return {type}", "holds a function"},
      {"return {'\\255'}", "not UTF-8"},
      {"math.pi = 3", "attempt to index"},
      {"return math.random()", "has no 'random'"},
      {"return ('').dump", "no method 'dump'"},
  };
  for (const auto& [lua, reason] : cases) EXPECT_THAT(result_of(lua), HasSubstr(reason)) << lua;
}

TEST(Lua, WrongSourceIsRefusedAtItsSetting) {
  Cases cases{
      {"- filter: true\n- script: |\n    local x\n    return (",
       "f.yaml:3: The Lua in 'script' is wrong: line 2"},
      {"- filter: 1, 2", "f.yaml:2"},
      {"- filter: 1) + (2", "f.yaml:2"},
      {"- map:\n    a: row.id\n    kind: customer",
       "f.yaml:4: The Lua in 'kind' is wrong: line 1: 'customer' is not defined"},
      {"- map: {a: ''}", "no expression"},
      {"- script: row.id = 1", "returns nothing"},
      {"- script: return _ENV", "reserved"},
  };
  for (const char* name : {"io", "os", "load", "dofile", "require", "debug", "coroutine", "_G",
                           "setmetatable", "getmetatable", "rawset", "xpcall", "collectgarbage"}) {
    cases.emplace_back(fmt::format("- filter: {}", name), "is not available");
  }
  for (const auto& wrong : cases) {
    EXPECT_THAT([&] { flow_of(wrong.first); },
                ::testing::ThrowsMessage<UsageError>(HasSubstr(wrong.second)))
        << wrong.first;
  }
}

TEST(Lua, NothingEscapesTheLimits) {
  const Cases cases{
      {"while true do end", "time_limit of 50ms"},
      {"while true do pcall(function() while true do end end) end", "time_limit"},
      {"string.find(('a'):rep(100), ('a*'):rep(30) .. 'b')", "time_limit"},
      {"pcall(string.gsub, ('('):rep(1000000), '%b()', '')", "time_limit"},
      {"while true do string.rep('', math.maxinteger) end", "time_limit"},
      {"pcall(string.rep, 'x', 1 << 30)", "memory_limit of 4 MB"},
      {"local s = 'x' while true do pcall(function() s = s .. s end) end", "memory_limit"},
  };
  for (const auto& [lua, reason] : cases) {
    const std::string step =
        script_of(lua + " return row") + "  time_limit: 50ms\n  memory_limit: 4MB";
    EXPECT_THAT(outcome(step, sample()), ElementsAre(HasSubstr(reason))) << lua;
  }
}

TEST(Lua, ALimitPassedByEveryRowIsTheScriptsFault) {
  const auto flow = flow_of(script_of("while row.n > 0 do end return row") + "  time_limit: 5ms");
  const Columns columns{{.name = "n", .type = Type::integer}};
  const Records some =
      flow->run(records_of(columns, {{"1"}, {"1"}, {"1"}, {"0"}, {"1"}, {"1"}, {"0"}}), {});
  EXPECT_THAT(some.rows, ElementsAre(3, 6));
  EXPECT_THAT([&] { flow->run(records_of(columns, std::vector<Texts>(100'000, {"1"})), {}); },
              throws(ErrorKind::bad_setup, "5 records in a row"));
}

TEST(Lua, ARowThatFillsTheMemoryLeavesItFreeForTheNext) {
  const std::string lua = "while row.n > 0 do row.chain = {get(row, 'chain')} end return row";
  EXPECT_THAT(outcome(script_of(lua) + "  memory_limit: 1MB",
                      records_of({{"n", Type::integer}}, {{"1"}, {"0"}})),
              ElementsAre(R"(1: {"n":0})", HasSubstr("memory_limit")));
}

TEST(Lua, AStopInterrupts) {
  const auto flow =
      flow_of(script_of("while true do pcall(function() while true do end end) end return row") +
              "  time_limit: forever");
  const std::stop_source stop;
  const std::jthread stopper([stop]() mutable { stop.request_stop(); });
  EXPECT_THAT([&] { flow->run(sample(), Deadline(stop.get_token())); },
              throws(ErrorKind::cancelled, "Step 1"));
}

TEST(Lua, RowsShareNothing) {
  const Records rows = records_of({{.name = "n", .type = Type::integer}}, {{"1"}, {"2"}});
  EXPECT_THAT(
      outcome(
          script_of("sum = (sum or 0) + row.n row.old = get(row, 'sum') row.sum = sum return row"),
          rows),
      ElementsAre(R"(0: {"n":1,"old":null,"sum":1})", R"(1: {"n":2,"old":null,"sum":2})"));
}

std::string text_from(const Texts& pieces) {
  return join(*rc::gen::resize(7, rc::gen::container<Texts>(rc::gen::elementOf(pieces))), "");
}

TEST(Lua, PatternsMatchAsLuasOwnDo) {
  const std::string body = R"(
    local s, p, out = row.s, row.p, ''
    local function add(ok, ...)
      for i = 1, ok and select('#', ...) or 0 do out = out .. tostring((select(i, ...))) .. ',' end
      out = out .. tostring(ok) .. ';'
    end
    add(pcall(string.find, s, p)) add(pcall(string.find, s, p, -2, true)) add(pcall(string.match, s, p, 2))
    add(pcall(string.gsub, s, p, '<%0%1%%>')) add(pcall(string.gsub, s, p, {a = 1}, 2))
    add(pcall(function() for a, b in s:gmatch(p) do add(true, a, b) end end))
  )";
  const auto flow = flow_of(script_of(body + "  return {out = out}"));
  const std::unique_ptr<lua_State, decltype(&lua_close)> lua(luaL_newstate(), lua_close);
  luaL_openlibs(lua.get());
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < 30; ++round) {
      const std::string subject = text_from({"a", "a", "b", "1", " ", "(", ")", "-", "]"});
      const std::string pattern = text_from(
          {"a", "b", ".",   "%a",   "%D", "[a-b]", "[^%s1]", "[]-]", "*",    "+",      "-", "?",
           "(", ")", "(.)", "(a*)", "()", "^",     "$",      "%1",   "%b()", "%f[%w]", "%", "["});
      const std::string chunk =
          fmt::format("local row = {{s = '{}', p = '{}'}} {} return out", subject, pattern, body);
      RC_ASSERT(luaL_dostring(lua.get(), chunk.c_str()) == 0);
      const Records ours =
          flow->run(records_of({{"s", Type::text}, {"p", Type::text}}, {{subject, pattern}}), {});
      RC_LOG() << subject << " ~ " << pattern << '\n';
      RC_ASSERT(std::string(ours.page->at(0, 0).text) == lua_tostring(lua.get(), -1));
      lua_settop(lua.get(), 0);
    }
  }));
}

TEST(Decimal, ShortAndLongNumbersObeyTheSameLaws) {
  EXPECT_TRUE(rc::check([](std::int64_t first, std::int64_t second) {
    const auto scaled = [](std::int64_t units) {
      return decimal::multiply(std::to_string(units),
                               decimal::power("0.1", *rc::gen::inRange(0, 20)));
    };
    const std::string a = scaled(first);
    const std::string b = scaled(second);
    RC_ASSERT(decimal::compare(decimal::subtract(decimal::add(a, b), b), a) == 0);
    RC_ASSERT(decimal::compare(a, b) == decimal::compare(decimal::subtract(a, b), "0"));
    RC_PRE(second != 0);
    RC_ASSERT(decimal::compare(decimal::divide(decimal::multiply(a, b), b), a) == 0);
  }));
}

}  // namespace
}  // namespace rowcall::flow::testing
