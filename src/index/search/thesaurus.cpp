#include "index/search/thesaurus.h"

#include <algorithm>
#include <map>

#include "edit/words.h"
#include "index/search/terms.h"

namespace caret {
namespace {

constexpr std::string_view kStopWords =
    "a about also am an and any are as at be been being but by can could did do does doing done "
    "for from given had has have here how i if in into is it its me may might must my of on or our "
    "s shall should so some such t than that the their them then there these they this those to "
    "us was we were what when where whether which who whose why will with would you your code "
    "function method return returns implemented defined used uses using specified provided";

// Groups, parted by commas.
constexpr std::string_view kSpellings =
    "absolute abs,acknowledge ack,address addr,algorithm algo alg,allocate alloc,application app,"
    "argument arg,array arr,asynchronous async,attribute attr,authenticate auth authn,"
    "authorize auth authz,average avg,background bg,binary bin,block blk,boolean bool,buffer buf,"
    "button btn,calculate calc,callback cb,capacity cap,certificate cert,channel chan,"
    "character char chr,check chk,checksum csum cksum,class cls klass,clock clk,column col,"
    "color colour,command cmd,compare cmp,concatenate concat,condition cond,"
    "configuration config cfg conf,connection conn,constant const,constructor ctor,context ctx,"
    "control ctrl ctl,convert conv,coordinate coord,copy cpy,count cnt,credential cred,"
    "current cur curr,database db,debug dbg,declaration decl,decrement dec decr,definition def,"
    "delete del,delimiter delim,dependency dep,description desc,descriptor desc fd,"
    "destination dst dest,device dev,dictionary dict,difference diff,dimension dim,"
    "directory dir folder,document doc,driver drv,duplicate dup,element elem el,"
    "environment env,equal eq,error err,evaluate eval,event evt ev,exception exc,execute exec,"
    "expression expr,extension ext,filesystem fs,firmware fw,foreground fg,format fmt,"
    "frequency freq,function func fn,generate gen,hardware hw,header hdr,hexadecimal hex,"
    "identifier id ident,image img,implementation impl,increment inc incr,index idx indices,"
    "information info,initialize initialise init,integer int,interface iface intf,"
    "interrupt irq intr,iterator iter,keyword kw,language lang,length len,library lib,"
    "location loc,manager mgr,maximum max,memory mem,message msg,millisecond ms msec millis,"
    "minimum min,module mod,multiply mul,namespace ns,nanosecond ns nsec nanos,"
    "normalize normalise norm,number num nr,object obj,operation op,option opt,package pkg,"
    "packet pkt,parameter param,password passwd pwd,permission perm,pointer ptr,position pos,"
    "previous prev,priority prio,process proc,property prop,protocol proto,random rand rng,"
    "receive recv rx,reference ref,regex regexp,register reg,remove rm,repository repo,"
    "representation repr,request req,response resp res,schedule sched,second sec,separator sep,"
    "sequence seq,serialize serialise,server srv,service svc,signal sig,signature sig,"
    "socket sock,source src,specification spec,standard std,statement stmt,statistics stats,"
    "string str,structure struct,subtract sub,symbol sym,synchronize sync,system sys,table tbl,"
    "template tmpl tpl,temporary tmp temp,text txt,timestamp ts,timezone tz,"
    "transaction tx txn,transfer xfer,transmit tx xmit,utility util,value val,variable var,"
    "vector vec,version ver,window win,child children";

constexpr std::string_view kSynonyms =
    "create make new build construct,delete remove erase drop,get fetch retrieve obtain,"
    "find search lookup locate,check validate verify ensure,add append insert push,"
    "start begin launch,stop halt shutdown terminate,free release destroy dispose,"
    "show display print render,save store persist write,load read,send emit transmit,"
    "calculate compute,convert transform,change update modify,run execute invoke call,"
    "clear reset,copy clone duplicate,merge combine join,split divide,strip trim,"
    "size length,error failure exception,parse decode,serialize encode dump marshal,"
    "iterate walk traverse,cancel abort,contain has include,login signin authenticate,"
    "return get,whether is has,count number,"
    "setting option configuration,wait sleep delay,escape quote,replace substitute";

using Groups = std::multimap<std::string, std::string, std::less<>>;

Groups ReadGroups(std::string_view list) {
  Lexicon lexicon;
  Groups groups;
  while (!list.empty()) {
    const std::string_view group = list.substr(0, list.find(','));
    list.remove_prefix(std::min(group.size() + 1, list.size()));
    std::vector<std::string> stems;
    for (const std::string_view word : Words(group)) stems.push_back(lexicon.Stem(word));
    for (const std::string& stem : stems) {
      for (const std::string& other : stems) {
        if (other != stem) groups.emplace(stem, other);
      }
    }
  }
  return groups;
}

std::vector<std::string> Others(const Groups& groups, std::string_view stem) {
  std::vector<std::string> others;
  for (auto [each, end] = groups.equal_range(stem); each != end; ++each) {
    others.push_back(each->second);
  }
  return others;
}

}  // namespace

bool IsStopWord(std::string_view word) { return IsAmong(word, kStopWords); }

std::vector<std::string> SpellingsOf(std::string_view stem) {
  static const Groups kGroups = ReadGroups(kSpellings);
  return Others(kGroups, stem);
}

std::vector<std::string> SynonymsOf(std::string_view stem) {
  static const Groups kGroups = ReadGroups(kSynonyms);
  return Others(kGroups, stem);
}

}  // namespace caret
