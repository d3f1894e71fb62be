// One function for each command, in a file of the command's name. It declares the arguments and
// what to run. main.cpp lists them.
#pragma once

#include "cli/command.h"

namespace caret {

void DeclareAcp(Command command);
void DeclareAgent(Command command);
void DeclareApply(Command command);
void DeclareDaemon(Command command);
void DeclareDashboard(Command command);
void DeclareDebug(Command command);
void DeclareDocs(Command command);
void DeclareDoctor(Command command);
void DeclareEdit(Command command);
void DeclareGrep(Command command);
void DeclareGym(Command command);
void DeclareHistory(Command command);
void DeclareIde(Command command);
void DeclareIndex(Command command);
void DeclareJobs(Command command);
void DeclareKeys(Command command);
void DeclareLogin(Command command);
void DeclareLsp(Command command);
void DeclareMcp(Command command);
void DeclareModels(Command command);
void DeclareModelsEncode(Command command);
void DeclareModelsQuantize(Command command);
void DeclarePermissions(Command command);
void DeclareRedo(Command command);
void DeclareReview(Command command);
void DeclareSearch(Command command);
void DeclareServe(Command command);
void DeclareSetup(Command command);
void DeclareStats(Command command);
void DeclareSuggest(Command command);
void DeclareSymbols(Command command);
void DeclareTeam(Command command);
void DeclareUndo(Command command);

}  // namespace caret
